libclimseg_a_SOURCES += gpu/cuda_backend.h gpu/job.c gpu/without_cuda.c

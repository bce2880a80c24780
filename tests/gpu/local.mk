gpu_test_scripts = \
	tests/gpu/bundle.sh \
	tests/gpu/on_gpu.sh \
	tests/gpu/paced.sh \
	tests/gpu/library.sh \
	tests/gpu/predictions.sh \
	tests/gpu/programs.sh \
	tests/gpu/protocol.sh \
	tests/gpu/ranks.sh \
	tests/gpu/refusals.sh \
	tests/gpu/steps.sh
EXTRA_DIST += $(gpu_test_scripts) tests/gpu/no_gpu.sh tests/gpu/standin.sh

if HAVE_CUDA
# NVIDIA's three libraries, imitated on the host under their own names.
check_PROGRAMS += tests/gpu/standin/libcuda.so.1
tests_gpu_standin_libcuda_so_1_SOURCES = \
	tests/gpu/standin/convolution.c tests/gpu/standin/convolution.h \
	tests/gpu/standin/cudnn.c \
	tests/gpu/standin/devices.c \
	tests/gpu/standin/kernels.c \
	tests/gpu/standin/memory.c \
	tests/gpu/standin/pace.c \
	tests/gpu/standin/standin.h \
	tests/gpu/standin/streams.c
if HAVE_NCCL
tests_gpu_standin_libcuda_so_1_SOURCES += tests/gpu/standin/nccl.c
endif
tests_gpu_standin_libcuda_so_1_LDFLAGS = -shared -Wl,--as-needed
tests_gpu_standin_libcuda_so_1_LDADD = $(DEPENDENCY_LIBS)

check_PROGRAMS += tests/gpu/test_engines tests/gpu/test_image tests/gpu/test_nccl tests/gpu/test_protocol \
	tests/gpu/test_plan tests/gpu/test_ranks tests/gpu/test_steps
gpu_training_sources = tests/gpu/training.c tests/gpu/training.h tests/engine/random_graph.c
tests_gpu_test_engines_LDADD = $(UNIT_TEST_LIBS)
tests_gpu_test_image_LDADD = $(UNIT_TEST_LIBS)
tests_gpu_test_plan_LDADD = $(UNIT_TEST_LIBS)
tests_gpu_test_protocol_SOURCES = tests/gpu/test_protocol.c $(gpu_training_sources)
tests_gpu_test_protocol_LDADD = $(UNIT_TEST_LIBS)
tests_gpu_test_ranks_SOURCES = tests/gpu/test_ranks.c $(gpu_training_sources)
tests_gpu_test_steps_SOURCES = tests/gpu/test_steps.c $(gpu_training_sources)
tests_gpu_test_steps_LDADD = $(UNIT_TEST_LIBS)

TESTS += $(gpu_test_scripts) tests/gpu/test_engines tests/gpu/test_image tests/gpu/test_plan
endif

TESTS += tests/gpu/no_gpu.sh

AM_CPPFLAGS += $(CUDA_CPPFLAGS)

gpu_kernel_sources = \
	gpu/kernels/all.h \
	gpu/kernels/arguments.h \
	gpu/kernels/channels.h \
	gpu/kernels/entries.cu \
	gpu/kernels/filtering.h \
	gpu/kernels/loss.h \
	gpu/kernels/move.h \
	gpu/kernels/pixels.h \
	gpu/kernels/portable.h \
	gpu/kernels/primitives.h \
	gpu/kernels/tile_product.h \
	gpu/kernels/update.h \
	gpu/kernels/values.h
EXTRA_DIST += $(gpu_kernel_sources)

libclimseg_a_SOURCES += gpu/cuda_backend.h gpu/job.c

if HAVE_CUDA
libclimseg_a_SOURCES += \
	gpu/backend.c gpu/backend.h \
	gpu/clock.c gpu/clock.h \
	gpu/device.c gpu/device.h \
	gpu/engines.c gpu/engines.h \
	gpu/libraries.c gpu/libraries.h \
	gpu/links.c gpu/links.h \
	gpu/nccl_group.h \
	gpu/pixel_backend.c \
	gpu/plan/banks.c gpu/plan/banks.h \
	gpu/plan/convolution.h \
	gpu/plan/convolutions.c \
	gpu/plan/filtering.c \
	gpu/plan/filters.c \
	gpu/plan/halos.c \
	gpu/plan/layers.c \
	gpu/plan/objective.c \
	gpu/plan/operands.c \
	gpu/plan/phases.c \
	gpu/plan/plan.h \
	gpu/plan/planner.c gpu/plan/planner.h \
	gpu/plan/primitives.c \
	gpu/plan/sums.c \
	gpu/report.c gpu/report.h \
	gpu/executor.c gpu/executor.h \
	gpu/tuner.c gpu/tuner.h
if HAVE_NCCL
libclimseg_a_SOURCES += gpu/nccl_group.c
else
libclimseg_a_SOURCES += gpu/without_nccl.c
endif

# The kernels go into the programs as data, which only the driver ever reads.
nodist_libclimseg_a_SOURCES += gpu/kernel_image.c
CLEANFILES += gpu/kernels.fatbin gpu/kernel_image.c

gpu/kernels.fatbin: $(gpu_kernel_sources) $(wildcard $(srcdir)/core/*/*.h)
	@$(MKDIR_P) gpu
	$(AM_V_GEN)$(NVCC) -I$(top_srcdir) $(WERROR_CFLAGS:-Werror=-Werror all-warnings) \
		$(NVCCFLAGS) $(CUDA_CODE) --threads 0 -fatbin -o $@ $(top_srcdir)/gpu/kernels/entries.cu

gpu/kernel_image.c: gpu/kernels.fatbin
	$(AM_V_GEN)$(BIN2C) --const --type longlong --name cs_kernel_image gpu/kernels.fatbin >$@.new && mv $@.new $@
else
libclimseg_a_SOURCES += gpu/without_cuda.c
endif

EXTRA_DIST += gpu/bundle/compare.py gpu/bundle/pack.sh gpu/bundle/run.sh gpu/bundle/same_scores.py \
	gpu/bundle/stages.sh
CLEANFILES += climseg-gpu.tar.xz
gpu_bundled_programs = $(bin_PROGRAMS) tests/gpu/test_nccl tests/gpu/test_ranks tests/gpu/test_steps

.PHONY: gpu-bundle
if HAVE_CUDA
gpu-bundle: $(gpu_bundled_programs) tests/gpu/standin/libcuda.so.1
	$(AM_V_GEN)bash $(top_srcdir)/gpu/bundle/pack.sh $(top_srcdir) $(MPIEXEC) climseg-gpu.tar.xz
else
gpu-bundle:
	@echo 'this build has no GPU back end; configure it --with-cuda' >&2; exit 1
endif

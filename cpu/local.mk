libclimseg_a_SOURCES += \
	cpu/host/backend.c \
	cpu/host/buffers.c \
	cpu/host/channels.c \
	cpu/host/halo.c \
	cpu/host/host.h \
	cpu/host/parts.h \
	cpu/host/passes.c \
	cpu/host/pixel_backend.c cpu/host/pixel_backend.h \
	cpu/host/primitives.c \
	cpu/host/update.c \
	cpu/reference/channels.c cpu/reference/channels.h \
	cpu/reference/primitives.c cpu/reference/primitives.h \
	cpu/reference/reference.c cpu/reference/reference.h \
	cpu/tuned/avx2.c \
	cpu/tuned/avx512.c \
	cpu/tuned/cpu.c cpu/tuned/cpu.h \
	cpu/tuned/depthwise.c cpu/tuned/depthwise.h \
	cpu/tuned/dispatch.c \
	cpu/tuned/fusing.c cpu/tuned/fusing.h \
	cpu/tuned/grouped.c cpu/tuned/grouped.h \
	cpu/tuned/kernels/all.h \
	cpu/tuned/kernels/channels.h \
	cpu/tuned/kernels/depthwise.h \
	cpu/tuned/kernels/filters.h \
	cpu/tuned/kernels/groups.h \
	cpu/tuned/kernels/lookahead.h \
	cpu/tuned/kernels/loss.h \
	cpu/tuned/kernels/pixels.h \
	cpu/tuned/kernels/primitives.h \
	cpu/tuned/kernels/product.h \
	cpu/tuned/kernels/sweep.h \
	cpu/tuned/kernels/thin.h \
	cpu/tuned/kernels/tiles.h \
	cpu/tuned/kernels/vector.h \
	cpu/tuned/kernels/winograd.h \
	cpu/tuned/neon.c \
	cpu/tuned/onednn.c cpu/tuned/onednn.h \
	cpu/tuned/portable.c \
	cpu/tuned/stage.h \
	cpu/tuned/stager.c cpu/tuned/stager.h \
	cpu/tuned/tiling.c cpu/tuned/tiling.h \
	cpu/tuned/vector_kernels.h

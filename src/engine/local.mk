libclimseg_a_SOURCES += \
	src/cpu/avx2.c \
	src/cpu/avx512.c \
	src/cpu/cpu.c \
	src/cpu/cpu.h \
	src/cpu/dispatch.c \
	src/cpu/kernels/all.h \
	src/cpu/kernels/filters.h \
	src/cpu/kernels/lookahead.h \
	src/cpu/kernels/loss.h \
	src/cpu/kernels/pixels.h \
	src/cpu/kernels/product.h \
	src/cpu/kernels/sweep.h \
	src/cpu/kernels/vector.h \
	src/cpu/kernels/winograd.h \
	src/cpu/onednn.c \
	src/cpu/onednn.h \
	src/cpu/portable.c \
	src/cpu/schedule.c \
	src/cpu/schedule.h \
	src/cpu/stage.h \
	src/cpu/tiling.c \
	src/cpu/tiling.h \
	src/cpu/vector_kernels.h \
	src/engine/select.c \
	src/engine/select.h \
	src/engine/self_check.c \
	src/engine/self_check.h \
	src/engine/trial.c \
	src/engine/trial.h \
	src/host/backend.c \
	src/host/buffers.c \
	src/host/channels.c \
	src/host/halo.c \
	src/host/host.h \
	src/host/parts.h \
	src/host/passes.c \
	src/host/pool.c \
	src/host/update.c \
	src/net/arena.c \
	src/net/arena.h \
	src/net/backend.h \
	src/net/builder.c \
	src/net/builder.h \
	src/net/dropout.h \
	src/net/exchange.c \
	src/net/exchange.h \
	src/net/graph.c \
	src/net/graph.h \
	src/net/halo.c \
	src/net/halo.h \
	src/net/loss_rule.h \
	src/net/network.c \
	src/net/network.h \
	src/net/objective.c \
	src/net/objective.h \
	src/net/partition.c \
	src/net/precision.h \
	src/net/tiramisu.c \
	src/net/unet.c \
	src/net/update_rule.h \
	src/ref/reference.c \
	src/ref/reference.h

dist_doc_DATA += doc/architecture.md doc/network.md doc/performance.md
EXTRA_DIST += bench/beside_pytorch.py bench/measure.py bench/sizes.py

include tests/engine/local.mk

libclimseg_a_SOURCES += \
	core/base/band_group.c core/base/band_group.h \
	core/base/base64.c core/base/base64.h \
	core/base/crc32c.c core/base/crc32c.h \
	core/base/error.c core/base/error.h \
	core/base/guard.c core/base/guard.h \
	core/base/launcher.c core/base/launcher.h \
	core/base/ledger.c core/base/ledger.h \
	core/base/memory.c core/base/memory.h \
	core/base/names.c core/base/names.h \
	core/base/numeric.h \
	core/base/progress.c core/base/progress.h \
	core/base/random.h \
	core/base/region.c core/base/region.h \
	core/base/sorting.c core/base/sorting.h \
	core/base/text_stream.c core/base/text_stream.h \
	core/base/threads.c core/base/threads.h \
	core/base/ticker.c core/base/ticker.h \
	core/base/work_queue.c core/base/work_queue.h \
	core/base/world.c core/base/world.h \
	core/geo/calendar.c core/geo/calendar.h \
	core/geo/grid.c core/geo/grid.h \
	core/geo/point_tree.c core/geo/point_tree.h \
	core/geo/lows.c core/geo/lows.h \
	core/geo/basins.c core/geo/basins.h \
	core/geo/regions.c core/geo/regions.h \
	core/geo/regrid.c core/geo/regrid.h \
	core/geo/remap.c core/geo/remap.h \
	core/geo/sphere.c core/geo/sphere.h \
	core/geo/stencil.h \
	core/geo/time_parser.c \
	core/net/arena.c core/net/arena.h \
	core/net/attributes.c core/net/attributes.h \
	core/net/backend.h \
	core/net/definition.c core/net/definition.h \
	core/net/dropout.h \
	core/net/exchange.c core/net/exchange.h \
	core/net/fusion.c core/net/fusion.h \
	core/net/graph.c core/net/graph.h \
	core/net/halo.c core/net/halo.h \
	core/net/loss_rule.h \
	core/net/lower.c core/net/lower.h \
	core/net/lowering.c core/net/lowering.h \
	core/net/node.h \
	core/net/objective.c core/net/objective.h \
	core/net/partition.c core/net/partition.h \
	core/net/pixel_backend.h \
	core/net/pixel_rule.h \
	core/net/pointwise_rule.h \
	core/net/precision.h \
	core/net/primitive.h \
	core/net/resampling.c core/net/resampling.h \
	core/net/update_rule.h \
	core/networks/architecture.h \
	core/networks/builder.c core/networks/builder.h \
	core/networks/cgnet.c \
	core/networks/deeplab.c \
	core/networks/network.c core/networks/network.h \
	core/networks/sizes.h \
	core/networks/tiramisu.c \
	core/networks/unet.c \
	core/networks/unet3d.c \
	core/ops/add.c \
	core/ops/average_pool.c \
	core/ops/batch_normalisation.c \
	core/ops/concatenate.c \
	core/ops/convolution.c \
	core/ops/dense.c \
	core/ops/dropout.c \
	core/ops/global_average_pool.c \
	core/ops/input.c \
	core/ops/max_pool.c \
	core/ops/multiply.c \
	core/ops/operation.c core/ops/operation.h \
	core/ops/pad_or_cut.c \
	core/ops/parameter.c \
	core/ops/prelu.c \
	core/ops/relu.c \
	core/ops/resize.c \
	core/ops/sigmoid.c \
	core/ops/slice.c \
	core/ops/transposed_convolution.c \
	core/ops/zeros.c

libclimseg_a_SOURCES += \
	core/base/band_group.c core/base/band_group.h \
	core/base/error.c core/base/error.h \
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
	core/geo/regions.c core/geo/regions.h \
	core/geo/regrid.c core/geo/regrid.h \
	core/geo/sphere.c core/geo/sphere.h \
	core/geo/stencil.h \
	core/geo/time_parser.c \
	core/net/arena.c core/net/arena.h \
	core/net/backend.h \
	core/net/builder.c core/net/builder.h \
	core/net/dropout.h \
	core/net/exchange.c core/net/exchange.h \
	core/net/graph.c core/net/graph.h \
	core/net/halo.c core/net/halo.h \
	core/net/loss_rule.h \
	core/net/network.c core/net/network.h \
	core/net/objective.c core/net/objective.h \
	core/net/partition.c \
	core/net/pixel_backend.h \
	core/net/pixel_rule.h \
	core/net/precision.h \
	core/net/tiramisu.c \
	core/net/unet.c \
	core/net/update_rule.h

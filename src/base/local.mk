libclimseg_a_SOURCES += \
	src/base/band_group.c src/base/band_group.h \
	src/base/error.c src/base/error.h \
	src/base/memory.c src/base/memory.h \
	src/base/numeric.h \
	src/base/random.h \
	src/base/threads.c src/base/threads.h \
	src/base/world.c src/base/world.h

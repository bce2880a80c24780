libclimseg_a_SOURCES += \
	src/base/progress.c src/base/progress.h \
	src/base/region.c src/base/region.h \
	src/base/text_stream.c src/base/text_stream.h \
	src/monitor/monitor.h

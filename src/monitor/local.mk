libclimseg_a_SOURCES += \
	io/logs/tensorboard.c io/logs/tensorboard.h \
	src/base/progress.c src/base/progress.h \
	src/base/region.c src/base/region.h \
	src/base/text_stream.c src/base/text_stream.h \
	src/monitor/activity.c src/monitor/activity.h \
	src/monitor/device_times.c src/monitor/device_times.h \
	src/monitor/heartbeat.c src/monitor/heartbeat.h \
	src/monitor/last_words.c src/monitor/last_words.h \
	src/monitor/monitor.c src/monitor/monitor.h \
	src/monitor/origin.c src/monitor/origin.h \
	src/monitor/summary.c src/monitor/summary.h \
	src/monitor/ticker.c src/monitor/ticker.h \
	src/monitor/timing_log.c src/monitor/timing_log.h \
	src/monitor/trace.c src/monitor/trace.h \
	src/monitor/watchdog.c src/monitor/watchdog.h \
	src/monitor/span.h

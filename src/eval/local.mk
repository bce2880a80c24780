libclimseg_a_SOURCES += \
	src/eval/score.c src/eval/score.h

include io/output/local.mk

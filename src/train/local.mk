include io/model/local.mk
include tests/train/local.mk

libclimseg_a_SOURCES += \
	src/train/augment.c src/train/augment.h \
	src/train/banner.c src/train/banner.h \
	src/train/benchmark.c \
	src/train/claim.c src/train/claim.h \
	src/train/data.c src/train/data.h \
	src/train/dry_run.c \
	src/train/feed.c src/train/feed.h \
	src/train/fingerprint.c src/train/fingerprint.h \
	src/train/journal.c src/train/journal.h \
	src/train/modes.c src/train/modes.h \
	src/train/reading.c \
	src/train/report.c src/train/report.h \
	src/train/run.h \
	src/train/runner.c src/train/runner.h \
	src/train/sampler.c src/train/sampler.h \
	src/train/saving.c \
	src/train/schedule.c src/train/schedule.h \
	src/train/settings.c src/train/settings.h \
	src/train/start.c \
	src/train/step.c \
	src/train/stop.c src/train/stop.h \
	src/train/team.c src/train/team.h \
	src/train/trainer.c \
	src/train/validation.c \
	src/train/warp.c src/train/warp.h

bin_PROGRAMS += climseg-train
climseg_train_SOURCES = src/app/train.c

dist_doc_DATA += doc/files.md doc/training.md

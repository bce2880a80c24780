libclimseg_a_SOURCES += \
	src/eval/agreement.c src/eval/agreement.h \
	src/eval/backdrop.c src/eval/backdrop.h \
	src/eval/crew.c src/eval/crew.h \
	src/eval/eval_source.c src/eval/eval_source.h \
	src/eval/evaluate.c src/eval/evaluate.h \
	src/eval/events/atlas.c src/eval/events/atlas.h \
	src/eval/events/catalogue.c src/eval/events/catalogue.h \
	src/eval/events/catalogue_text.c \
	src/eval/events/events.c src/eval/events/events.h \
	src/eval/events/linker.c src/eval/events/linker.h \
	src/eval/events/measure.c src/eval/events/measure.h \
	src/eval/events/patches.c src/eval/events/patches.h \
	src/eval/events/quantities.c src/eval/events/quantities.h \
	src/eval/events/spool.c src/eval/events/spool.h \
	src/eval/events/timeline.c src/eval/events/timeline.h \
	src/eval/feed.c src/eval/feed.h \
	src/eval/inference.c src/eval/inference.h \
	src/eval/matching.c src/eval/matching.h \
	src/eval/predict.c src/eval/predict.h \
	src/eval/predictor.c src/eval/predictor.h \
	src/eval/report.c src/eval/report.h \
	src/eval/report_maps.c \
	src/eval/results.c src/eval/results.h \
	src/eval/results_text.c \
	src/eval/score.c src/eval/score.h \
	src/eval/sieve.c src/eval/sieve.h \
	src/eval/sorting.c src/eval/sorting.h \
	src/eval/tally.c src/eval/tally.h \
	src/eval/tile_runner.c src/eval/tile_runner.h \
	src/eval/tiles.c src/eval/tiles.h \
	src/eval/training_curves.c src/eval/training_curves.h

bin_PROGRAMS += climseg-eval climseg-predict climseg-events
climseg_eval_SOURCES = src/app/eval.c
climseg_predict_SOURCES = src/app/predict.c
climseg_events_SOURCES = src/app/events.c

dist_doc_DATA += doc/evaluation.md doc/tutorial.md
docimagesdir = $(docdir)/images
dist_docimages_DATA = doc/images/quickstart.png

include io/output/local.mk
include slurm/recipes/local.mk
include tests/eval/local.mk

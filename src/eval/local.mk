libclimseg_a_SOURCES += \
	src/eval/agreement.c src/eval/agreement.h \
	src/eval/backdrop.c src/eval/backdrop.h \
	src/eval/eval_source.c src/eval/eval_source.h \
	src/eval/evaluate.c src/eval/evaluate.h \
	src/eval/feed.c src/eval/feed.h \
	src/eval/inference.c src/eval/inference.h \
	src/eval/matching.c src/eval/matching.h \
	src/eval/predict.c src/eval/predict.h \
	src/eval/predictor.c src/eval/predictor.h \
	src/eval/report.c src/eval/report.h \
	src/eval/report_maps.c \
	src/eval/results.c src/eval/results.h \
	src/eval/results_text.c \
	src/eval/runner.c src/eval/runner.h \
	src/eval/score.c src/eval/score.h \
	src/eval/tally.c src/eval/tally.h \
	src/eval/team.c src/eval/team.h \
	src/eval/tiles.c src/eval/tiles.h \
	src/eval/training_curves.c src/eval/training_curves.h

include io/output/local.mk

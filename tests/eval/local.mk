EVAL_UNIT_TESTS = tests/eval/test_output tests/eval/test_tiles
EVAL_SCRIPT_TESTS = \
	tests/eval/cf_conventions.sh \
	tests/eval/committee.sh \
	tests/eval/events.sh \
	tests/eval/events_known.sh \
	tests/eval/events_memory.sh \
	tests/eval/min_area.sh \
	tests/eval/model_scores.sh \
	tests/eval/odd_paths.sh \
	tests/eval/overwriting.sh \
	tests/eval/pages.sh \
	tests/eval/pictures.sh \
	tests/eval/predict_averages.sh \
	tests/eval/predict_files.sh \
	tests/eval/predict_pieces.sh \
	tests/eval/real_data.sh \
	tests/eval/recipes.sh \
	tests/eval/refusals.sh \
	tests/eval/report_memory.sh \
	tests/eval/resuming.sh \
	tests/eval/scores.sh \
	tests/eval/stored_mask.sh \
	tests/eval/tutorial.sh

check_PROGRAMS += $(EVAL_UNIT_TESTS)
tests_eval_test_output_LDADD = $(UNIT_TEST_LIBS)
tests_eval_test_tiles_LDADD = $(UNIT_TEST_LIBS)

TESTS += $(EVAL_UNIT_TESTS) $(EVAL_SCRIPT_TESTS)
EXTRA_DIST += $(EVAL_SCRIPT_TESTS) tests/eval/common.sh tests/eval/training.sh tests/eval/format1.mask.nc tests/eval/scenes.py
EXTRA_DIST += tests/eval/pictures.py

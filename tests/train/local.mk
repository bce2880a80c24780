train_unit_tests = \
	tests/train/test_augment \
	tests/train/test_warp \
	tests/train/test_model_files \
	tests/train/test_sampler \
	tests/train/test_schedule
tests_train_test_augment_LDADD = $(UNIT_TEST_LIBS)
tests_train_test_warp_LDADD = $(UNIT_TEST_LIBS)
tests_train_test_model_files_SOURCES = tests/train/test_model_files.c tests/train/fuzz_model.c
tests_train_test_model_files_LDADD = $(UNIT_TEST_LIBS)
tests_train_test_sampler_LDADD = $(UNIT_TEST_LIBS)
tests_train_test_schedule_LDADD = $(UNIT_TEST_LIBS)

check_PROGRAMS += $(train_unit_tests) tests/train/faulty_train tests/train/model_distance
tests_train_faulty_train_SOURCES = src/app/train.c tests/train/faults.c
tests_train_faulty_train_LDFLAGS = -Wl,--wrap=gethostname,--wrap=pread,--wrap=write,--wrap=cs_runner_forward

train_scripts = \
	tests/train/claims.sh \
	tests/train/kills.sh \
	tests/train/bad_input.sh \
	tests/train/bands.sh \
	tests/train/checkpoints.sh \
	tests/train/controls.sh \
	tests/train/formats.sh \
	tests/train/modes.sh \
	tests/train/outputs.sh \
	tests/train/ranks.sh \
	tests/train/resume.sh \
	tests/train/signals.sh \
	tests/train/start_choice.sh
TESTS += $(train_scripts) $(train_unit_tests)
FUZZERS += tests/train/fuzz_model.c
EXTRA_DIST += $(train_scripts) \
	tests/train/common.sh \
	tests/train/inspect_files.py \
	tests/train/version1/checkpoint.h5 \
	tests/train/version1/model.h5 \
	tests/train/version2/checkpoint.h5 \
	tests/train/version2/graph.h5 \
	tests/train/version2/window.h5

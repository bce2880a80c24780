check_PROGRAMS += tests/infra/acted_run tests/infra/device_times tests/infra/options tests/infra/test_work_queue
tests_infra_device_times_LDADD = $(UNIT_TEST_LIBS)
tests_infra_test_work_queue_LDADD = $(UNIT_TEST_LIBS)
tests_infra_options_LDADD = $(UNIT_TEST_LIBS)

# The first ones mostly wait, so they overlap well with others.
infra_scripts = \
	tests/infra/slurm_requeue.sh \
	tests/infra/stall.sh \
	tests/infra/disturbances.sh \
	tests/infra/slurm_jobs.sh \
	tests/infra/slurm_layouts.sh \
	tests/infra/config.sh \
	tests/infra/configure.sh \
	tests/infra/fetch.sh \
	tests/infra/help.sh \
	tests/infra/install.sh \
	tests/infra/nsys.sh \
	tests/infra/open_mpi.sh \
	tests/infra/summary.sh \
	tests/infra/tensorboard.sh \
	tests/infra/timeline.sh
TESTS += $(infra_scripts) tests/infra/device_times tests/infra/options tests/infra/test_work_queue
FUZZERS += tests/infra/fuzz_options.c
EXTRA_DIST += $(infra_scripts) \
	tests/infra/disturbances.py \
	tests/infra/fetch.py \
	tests/infra/mirror.py \
	tests/infra/regions.py \
	tests/infra/sample_options.h \
	tests/infra/tensorboard_events.py \
	tests/infra/tiny_run.sh \
	tests/infra/unit_test.h

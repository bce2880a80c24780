check_PROGRAMS += tests/infra/acted_run tests/infra/device_times tests/infra/options
tests_infra_device_times_LDADD = $(UNIT_TEST_LIBS)
tests_infra_options_LDADD = $(UNIT_TEST_LIBS)

infra_scripts = tests/infra/stall.sh tests/infra/summary.sh
TESTS += tests/infra/device_times tests/infra/options $(infra_scripts)
FUZZERS += tests/infra/fuzz_options.c
EXTRA_DIST += $(infra_scripts) tests/infra/sample_options.h tests/infra/unit_test.h

data_unit_tests = tests/data/test_calendar tests/data/test_fast_path tests/data/test_geometry tests/data/test_reading
check_PROGRAMS += $(data_unit_tests) tests/data/dump
tests_data_test_calendar_LDADD = $(UNIT_TEST_LIBS)
tests_data_test_fast_path_LDADD = $(UNIT_TEST_LIBS)
tests_data_test_geometry_LDADD = $(UNIT_TEST_LIBS)
tests_data_test_reading_SOURCES = tests/data/test_reading.c data-tools/chain_copy.c
tests_data_test_reading_LDADD = $(UNIT_TEST_LIBS)

# Each runs the Python file of its name, which writes and reads the files independently.
data_scripts = \
	tests/data/absurd_values.sh \
	tests/data/advice.sh \
	tests/data/bad_input.sh \
	tests/data/hdf5_layouts.sh \
	tests/data/importing.sh \
	tests/data/inspection.sh \
	tests/data/labelling.sh \
	tests/data/missing_data.sh \
	tests/data/netcdf_forms.sh \
	tests/data/real_files.sh \
	tests/data/split.sh \
	tests/data/staging.sh \
	tests/data/synth.sh \
	tests/data/time_chunks.sh \
	tests/data/valid_times.sh
TESTS += $(data_unit_tests) $(data_scripts) tests/data/missing_option.sh
FUZZERS += tests/data/fuzz_classic.c tests/data/fuzz_names.c tests/data/fuzz_time.c
EXTRA_DIST += $(data_scripts) $(data_scripts:.sh=.py) tests/data/reading.py tests/data/sample-1.h5 tests/data/stats-1.h5
EXTRA_DIST += tests/data/missing_option.sh tests/data/hdf5-2.h5 tests/data/hdf5-2.nc tests/data/stats-2.h5

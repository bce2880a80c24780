check_LIBRARIES = tests/engine/libbackends.a
tests_engine_libbackends_a_SOURCES = tests/engine/backends.c tests/engine/backends.h tests/engine/checks.h \
	tests/engine/random_graph.c tests/engine/random_graph.h
tests_engine_libbackends_a_CFLAGS = $(AM_CFLAGS) -Wno-psabi
ENGINE_TEST_LIBS = tests/engine/libbackends.a $(UNIT_TEST_LIBS)

ENGINE_TESTS = tests/engine/test_operations tests/engine/test_peer tests/engine/test_graph \
	tests/engine/test_shares tests/engine/test_step
check_PROGRAMS += $(ENGINE_TESTS) tests/engine/compare_bands tests/engine/whole_lines tests/engine/write_cases
TESTS += $(ENGINE_TESTS) tests/engine/bands.sh tests/engine/pytorch.sh tests/engine/whole_lines.sh

tests_engine_test_operations_LDADD = $(ENGINE_TEST_LIBS)
tests_engine_test_peer_LDADD = $(ENGINE_TEST_LIBS)
tests_engine_compare_bands_LDADD = $(ENGINE_TEST_LIBS)
tests_engine_write_cases_LDADD = $(ENGINE_TEST_LIBS)
tests_engine_test_graph_LDADD = $(UNIT_TEST_LIBS)
tests_engine_test_shares_LDADD = $(UNIT_TEST_LIBS)
tests_engine_test_step_LDADD = $(UNIT_TEST_LIBS)
tests_engine_test_step_LDFLAGS = -Wl,--wrap=posix_memalign,--wrap=realloc

EXTRA_DIST += tests/engine/bands.sh tests/engine/pytorch.sh tests/engine/whole_lines.sh \
	tests/engine/compare_with_pytorch.py tests/peer/stored_graph.py tests/peer/storm_script.py \
	tests/peer/engine.py tests/peer/resnet_unet.py tests/peer/expected.h5 tests/peer/make_expected.py tests/peer/tiramisu.py tests/peer/time_step.py

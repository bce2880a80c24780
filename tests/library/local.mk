check_PROGRAMS += tests/library/arguments tests/library/bands tests/library/host tests/library/no_memory \
	tests/library/test_ledger
library_scripts = tests/library/guest.sh tests/library/in_situ.sh tests/library/no_memory.sh tests/library/python.sh
TESTS += $(library_scripts) tests/library/test_ledger
EXTRA_DIST += $(library_scripts) tests/library/models.sh tests/library/scene.h tests/library/with_python.py

# These three use the shared library itself.
SHARED_TEST_LIBS = $(SONAME) $(DEPENDENCY_LIBS) $(CMOCKA_LIBS)
tests_library_arguments_LDADD = $(SHARED_TEST_LIBS)
tests_library_arguments_LDFLAGS = -Wl,-rpath,$(abs_builddir)
tests_library_bands_LDADD = $(SHARED_TEST_LIBS)
tests_library_bands_LDFLAGS = -Wl,-rpath,$(abs_builddir)
tests_library_host_LDADD = $(SHARED_TEST_LIBS)
tests_library_host_LDFLAGS = -Wl,-rpath,$(abs_builddir)

tests_library_no_memory_SOURCES = tests/library/no_memory.c $(api_sources)
tests_library_no_memory_LDFLAGS = $(API_LINK_FLAGS) \
	-Wl,--wrap=posix_memalign,--wrap=calloc,--wrap=realloc,--wrap=vasprintf,--wrap=open_memstream,--wrap=mmap
tests_library_test_ledger_LDADD = $(UNIT_TEST_LIBS)

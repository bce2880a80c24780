TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export CLIMSEG_SOURCE='$(abs_top_srcdir)' CLIMSEG_BUILD='$(abs_top_builddir)' \
	CLIMSEG_CFLAGS='$(CFLAGS)' MPIEXEC='$(MPIEXEC)' PATH='$(abs_top_builddir)':"$$PATH";

EXTRA_DIST += tests/lib/testing.sh

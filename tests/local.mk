TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export CLIMSEG_SOURCE='$(abs_top_srcdir)' CLIMSEG_BUILD='$(abs_top_builddir)' \
	PATH='$(abs_top_builddir)':"$$PATH";

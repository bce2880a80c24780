deeplab_test_scripts = tests/deeplab/everywhere.sh tests/deeplab/mlperf_log.sh tests/deeplab/mlperf_rules.sh \
	tests/deeplab/pytorch.sh
deeplab_narrow_sources = tests/deeplab/narrow.c tests/deeplab/narrow.h

check_PROGRAMS += tests/deeplab/test_network tests/deeplab/write_narrow
tests_deeplab_test_network_SOURCES = tests/deeplab/test_network.c $(deeplab_narrow_sources)
tests_deeplab_test_network_LDADD = $(UNIT_TEST_LIBS)
tests_deeplab_write_narrow_SOURCES = tests/deeplab/write_narrow.c $(deeplab_narrow_sources)

TESTS += tests/deeplab/test_network $(deeplab_test_scripts)
EXTRA_DIST += $(deeplab_test_scripts) tests/deeplab/common.sh tests/deeplab/compare_with_pytorch.py \
	tests/peer/deeplab.py

if HAVE_CUDA
TESTS += tests/deeplab/standin.sh
endif
EXTRA_DIST += tests/deeplab/standin.sh

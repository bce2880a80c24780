TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export CLIMSEG_SOURCE='$(abs_top_srcdir)' CLIMSEG_BUILD='$(abs_top_builddir)' \
	CLIMSEG_POISON_BUFFERS=1 OMP_WAIT_POLICY=passive \
	HWLOC_COMPONENTS=-pci \
	LSAN_OPTIONS='suppressions=$(abs_top_srcdir)/tests/lib/known-leaks.txt:print_suppressions=0' \
	CLIMSEG_CFLAGS='$(CFLAGS)' MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)' PATH='$(abs_top_builddir)':"$$PATH";

EXTRA_DIST += tests/lib/cluster.sh tests/lib/known-leaks.txt tests/lib/not-fuzzed.txt tests/lib/testing.sh

# `make fuzz` runs each of FUZZERS, a source with LLVMFuzzerTestOneInput, for FUZZ_SECONDS. Its first inputs are
# the files in the folder NAME.seeds beside it. What it learns and finds stays in fuzz/.
FUZZ_CC = clang
FUZZ_CFLAGS = -g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-fsanitize-ignorelist=$(abs_top_srcdir)/tests/lib/not-fuzzed.txt \
	-fsanitize-coverage-ignorelist=$(abs_top_srcdir)/tests/lib/not-fuzzed.txt
FUZZ_SECONDS = 60
EXTRA_DIST += $(FUZZERS) $(wildcard $(FUZZERS:%.c=$(srcdir)/%.seeds))

.PHONY: fuzz fuzz-here
fuzz:
	$(MKDIR_P) fuzz
	cd fuzz && { test -f Makefile || $(abs_top_srcdir)/configure --quiet --without-cuda CC='$(FUZZ_CC)' \
		CFLAGS='$(FUZZ_CFLAGS)'; } && $(MAKE) $(AM_MAKEFLAGS) fuzz-here

fuzz-here: $(FUZZERS:.c=.fuzzed)

%.fuzzed: %.c libclimseg.a
	$(MKDIR_P) $*.corpus
	$(AM_V_CCLD)$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) -o $* $< $(LDADD)
	./$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 -artifact_prefix=$*- \
		$*.corpus $(wildcard $(srcdir)/$*.seeds)

distclean-local:
	rm -rf fuzz

include tests/engine/local.mk
include tests/gpu/local.mk
include tests/data/local.mk
include tests/archives/local.mk
include tests/train/local.mk
include tests/models/local.mk
include tests/eval/local.mk
include tests/events/local.mk
include tests/unet3d/local.mk
include tests/deeplab/local.mk
include tests/onnx/local.mk
include tests/library/local.mk
include tests/infra/local.mk

EXTRA_DIST += \
	.clang-format .clang-tidy ruff.toml \
	scripts/common.sh scripts/open-mpi.sh scripts/conda-packages.txt \
	scripts/install-packages.sh \
	scripts/lint.sh \
	scripts/local-slurm.sh \
	scripts/options-page.sh \
	scripts/quickstart.sh \
	scripts/test-arm.sh \
	scripts/test.sh

dist_pkgdata_SCRIPTS = scripts/first-run.sh
EXTRA_DIST += packaging/climseg.def packaging/recipe.yaml packaging/variants.yaml

# Each program prints its own man page.
if MAN_PAGES
man1_MANS = $(bin_PROGRAMS:%=man/%.1)
CLEANFILES += $(man1_MANS)
endif

man/%.1: %
	$(AM_V_GEN)$(MKDIR_P) man && ./$< --help=man >$@.new && mv $@.new $@

.PHONY: options-page print-lint-flags print-tests
options-page: $(bin_PROGRAMS)
	$(srcdir)/scripts/options-page.sh . >options.md.new
	mv options.md.new $(srcdir)/doc/options.md

print-lint-flags:
	@echo -I$(abs_builddir) -I$(abs_srcdir) -I$(abs_srcdir)/api -D_GNU_SOURCE $(DEFS) $(DEPENDENCY_CPPFLAGS) \
		$(NVTX_CPPFLAGS) $(CUDA_CPPFLAGS) $(CPPFLAGS) -std=c11 -fopenmp

print-tests:
	@printf '%s\n' $(TESTS)

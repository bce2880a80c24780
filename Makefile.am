ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(DEPENDENCY_CPPFLAGS) $(NVTX_CPPFLAGS)
# The same objects make the programs and the shared library.
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR_CFLAGS) -ffp-contract=fast -fno-math-errno -pthread $(OPENMP_CFLAGS) \
	-fPIC -fno-semantic-interposition
LDADD = libclimseg.a $(DEPENDENCY_LIBS)
UNIT_TEST_LIBS = $(LDADD) $(CMOCKA_LIBS)

noinst_LIBRARIES = libclimseg.a
libclimseg_a_SOURCES =
nodist_libclimseg_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
TESTS =
FUZZERS =
EXTRA_DIST =
CLEANFILES =

include core/local.mk
include cpu/local.mk
include gpu/local.mk
include io/local.mk
include io/onnx/local.mk
include data-tools/local.mk
include src/local.mk
include api/local.mk
include bench/local.mk
include doc/local.mk
include scripts/local.mk
include slurm/local.mk
include slurm/recipes/local.mk
include tests/local.mk

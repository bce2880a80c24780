# The number after .so changes only if a program that was built against an earlier release would break.
SONAME = libclimseg.so.1

# It is a program to Automake, which spares libtool and a second compilation of everything.
sharedexecdir = $(libdir)
sharedexec_PROGRAMS = libclimseg.so.1.0.0
api_sources = \
	api/arrays.c api/arrays.h \
	api/bind.c \
	api/call.c api/call.h \
	api/feed.c api/feed.h \
	api/model.c api/model.h \
	api/predict.c \
	api/row_shares.c api/row_shares.h
API_LINK_FLAGS = -Wl,--wrap=free
libclimseg_so_1_0_0_SOURCES = $(api_sources)
# OpenMP's threads may still be in its code when a host unloads it.
libclimseg_so_1_0_0_LDFLAGS = -shared -Wl,-soname,$(SONAME),--version-script=$(srcdir)/api/exports.map \
	-Wl,--as-needed,--gc-sections,-z,nodelete $(API_LINK_FLAGS)
EXTRA_libclimseg_so_1_0_0_DEPENDENCIES = api/exports.map

include_HEADERS = api/climseg.h api/climseg_mpi.h api/fortran/climseg.f90
pkgconfigdir = $(libdir)/pkgconfig
examplesdir = $(docdir)/examples
dist_examples_DATA = api/examples/in_situ.c api/examples/in_situ.f90
EXTRA_DIST += api/climseg.pc.in api/exports.map api/python/pyproject.toml api/python/climseg/py.typed \
	$(wildcard $(srcdir)/api/python/climseg/*.py)

all-local: $(SONAME)
CLEANFILES += $(SONAME)
$(SONAME): libclimseg.so.1.0.0
	$(AM_V_at)ln -sf libclimseg.so.1.0.0 $@

install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && ln -sf libclimseg.so.1.0.0 $(SONAME) && ln -sf $(SONAME) libclimseg.so

# The folders are known only now.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	sed -e 's|%libdir%|$(libdir)|' -e 's|%includedir%|$(includedir)|' -e 's|%version%|$(VERSION)|' \
		$(srcdir)/api/climseg.pc.in >'$(DESTDIR)$(pkgconfigdir)/climseg.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/climseg.pc'

uninstall-local:
	rm -f '$(DESTDIR)$(libdir)/$(SONAME)' '$(DESTDIR)$(libdir)/libclimseg.so' '$(DESTDIR)$(pkgconfigdir)/climseg.pc'

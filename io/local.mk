libclimseg_a_SOURCES += \
	io/file/files.c io/file/files.h \
	io/file/hdf5.c io/file/hdf5.h \
	io/geo/calendar.c io/geo/calendar.h \
	io/geo/grid.c io/geo/grid.h \
	io/geo/regrid.c io/geo/regrid.h \
	io/geo/sphere.c io/geo/sphere.h \
	io/geo/time_parser.c \
	io/layout/array.c io/layout/array.h \
	io/layout/hdf5_layouts.c \
	io/layout/netcdf_catalogue.c \
	io/layout/netcdf_classic.c \
	io/layout/netcdf_file.h \
	io/layout/netcdf_layout.c \
	io/layout/netcdf_match.c \
	io/layout/netcdf_time.c \
	io/layout/plane.c io/layout/plane.h \
	io/layout/source.c io/layout/source.h \
	io/layout/store.c \
	io/sample/cache.c io/sample/cache.h \
	io/sample/channels.c io/sample/channels.h \
	io/sample/dataset.c io/sample/dataset.h \
	io/sample/dataset_open.c \
	io/sample/dataset_state.h \
	io/sample/limits.h \
	io/sample/listing.c io/sample/listing.h \
	io/sample/normalization.c io/sample/normalization.h \
	io/sample/prefetch.c io/sample/prefetch.h \
	io/sample/request.h \
	io/sample/scaling.c io/sample/scaling.h \
	io/sample/split.c io/sample/split.h \
	io/sample/statistics_file.c io/sample/statistics_file.h \
	io/sample/survey.c io/sample/survey.h \
	io/sample/vocabulary.c io/sample/vocabulary.h

dist_doc_DATA += doc/data.md
EXTRA_DIST += bench/reader.sh bench/reader_peer.py

include tests/data/local.mk

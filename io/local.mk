libclimseg_a_SOURCES += \
	io/file/files.c io/file/files.h \
	io/file/hdf5.c io/file/hdf5.h \
	io/geo/calendar.h \
	io/geo/grid.h \
	io/geo/regrid.h \
	io/geo/sphere.h \
	io/sample/channels.h \
	io/sample/dataset.h \
	io/sample/normalization.h \
	io/sample/prefetch.h \
	io/sample/request.h \
	io/sample/split.h \
	io/sample/survey.h

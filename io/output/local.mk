libclimseg_a_SOURCES += \
	io/output/chart.c io/output/chart.h \
	io/output/classes.c io/output/classes.h \
	io/output/coast.c io/output/coast.h \
	io/output/image.c io/output/image.h \
	io/output/map.c io/output/map.h \
	io/output/mask_file.c io/output/mask_file.h \
	io/output/page.c io/output/page.h \
	io/output/shading.c io/output/shading.h \
	io/output/stream.c io/output/stream.h \
	io/output/text.c io/output/text.h \
	io/output/tiff_file.c io/output/tiff_file.h \
	io/output/validation_pictures.c io/output/validation_pictures.h

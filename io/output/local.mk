libclimseg_a_SOURCES += \
	io/output/classes.c io/output/classes.h \
	io/output/image.c io/output/image.h \
	io/output/text.c io/output/text.h \
	io/output/validation_pictures.c io/output/validation_pictures.h

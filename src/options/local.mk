libclimseg_a_SOURCES += \
	src/options/config.c \
	src/options/help.c src/options/help.h \
	src/options/internal.h \
	src/options/names.c \
	src/options/options.c src/options/options.h \
	src/options/program.c src/options/program.h \
	src/options/saving.c \
	src/options/values.c

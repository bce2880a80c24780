bin_PROGRAMS += climseg-data
climseg_data_SOURCES = \
	data-tools/main.c \
	data-tools/commands.h \
	data-tools/moments.c data-tools/moments.h \
	data-tools/scene.c data-tools/scene.h \
	data-tools/synth.c \
	data-tools/writer.c data-tools/writer.h \
	data-tools/writer_merged.c \
	data-tools/writer_netcdf.c

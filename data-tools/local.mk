bin_PROGRAMS += climseg-data
climseg_data_SOURCES = \
	data-tools/laplacian.c data-tools/laplacian.h \
	data-tools/main.c \
	data-tools/check.c \
	data-tools/commands.c data-tools/commands.h \
	data-tools/chain_copy.c data-tools/chain_copy.h \
	data-tools/import.c \
	data-tools/info.c \
	data-tools/label.c \
	data-tools/label_output.c data-tools/label_output.h \
	data-tools/odd_files.c data-tools/odd_files.h \
	data-tools/omissions.c data-tools/omissions.h \
	data-tools/sample_folder.c data-tools/sample_folder.h \
	data-tools/scene.c data-tools/scene.h \
	data-tools/stage.c \
	data-tools/stats.c \
	data-tools/synth.c \
	data-tools/threshold.c data-tools/threshold.h \
	data-tools/writer.c data-tools/writer.h \
	data-tools/writer_merged.c data-tools/writer_merged.h \
	data-tools/writer_netcdf.c

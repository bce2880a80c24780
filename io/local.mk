libclimseg_a_SOURCES += \
	io/file/claim.c io/file/claim.h \
	io/file/files.c io/file/files.h \
	io/file/hdf5.c io/file/hdf5.h \
	io/file/hdf5_output.c io/file/hdf5_output.h \
	io/file/identity.c io/file/identity.h \
	io/file/netcdf_path.c io/file/netcdf_path.h \
	io/file/overwrite.c io/file/overwrite.h \
	io/file/resume_log.c io/file/resume_log.h \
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
	io/logs/tensorboard.c io/logs/tensorboard.h \
	io/model/checkpoint.c io/model/checkpoint.h \
	io/model/checkpoint_folder.c io/model/checkpoint_folder.h \
	io/model/checksum.c io/model/checksum.h \
	io/model/metadata.c io/model/metadata.h \
	io/model/model.c io/model/model.h \
	io/model/parameters.c io/model/parameters.h \
	io/model/warm_start.c io/model/warm_start.h \
	io/output/backdrop.c io/output/backdrop.h \
	io/output/base64.c io/output/base64.h \
	io/output/chart.c io/output/chart.h \
	io/output/classes.c io/output/classes.h \
	io/output/coast.c io/output/coast.h \
	io/output/map.c io/output/map.h \
	io/output/mask_chunks.c io/output/mask_chunks.h \
	io/output/mask_file.c io/output/mask_file.h \
	io/output/mask_origin.c io/output/mask_origin.h \
	io/output/mask_probabilities.c io/output/mask_probabilities.h \
	io/output/page.c io/output/page.h \
	io/output/picture.c io/output/picture.h \
	io/output/shading.c io/output/shading.h \
	io/output/text.c io/output/text.h \
	io/output/text_file.c io/output/text_file.h \
	io/output/tiff_file.c io/output/tiff_file.h \
	io/output/validation_pictures.c io/output/validation_pictures.h \
	io/sample/cache.c io/sample/cache.h \
	io/sample/channels.c io/sample/channels.h \
	io/sample/dataset.c io/sample/dataset.h \
	io/sample/dataset_open.c \
	io/sample/dataset_state.h \
	io/sample/limits.h \
	io/sample/listing.c io/sample/listing.h \
	io/sample/mask_folder.c io/sample/mask_folder.h \
	io/sample/matching.c io/sample/matching.h \
	io/sample/normalization.c io/sample/normalization.h \
	io/sample/prefetch.c io/sample/prefetch.h \
	io/sample/request.h \
	io/sample/scaling.c io/sample/scaling.h \
	io/sample/split.c io/sample/split.h \
	io/sample/statistics_file.c io/sample/statistics_file.h \
	io/sample/survey.c io/sample/survey.h \
	io/sample/vocabulary.c io/sample/vocabulary.h

libclimseg_a_SOURCES += \
	io/field/channels.c io/field/channels.h \
	io/field/filling.c io/field/filling.h \
	io/field/limits.h \
	io/field/moments.c io/field/moments.h \
	io/field/normalization.c io/field/normalization.h \
	io/field/plausibility.c io/field/plausibility.h \
	io/field/request.h \
	io/field/scaling.c io/field/scaling.h \
	io/field/vocabulary.c io/field/vocabulary.h \
	io/file/claim.c io/file/claim.h \
	io/file/files.c io/file/files.h \
	io/file/hdf5.c io/file/hdf5.h \
	io/file/hdf5_output.c io/file/hdf5_output.h \
	io/file/identity.c io/file/identity.h \
	io/file/netcdf_path.c io/file/netcdf_path.h \
	io/file/overwrite.c io/file/overwrite.h \
	io/file/resume_log.c io/file/resume_log.h \
	io/layout/array.c io/layout/array.h \
	io/layout/cf_axes.c io/layout/cf_axes.h \
	io/layout/cf_encoding.c io/layout/cf_encoding.h \
	io/layout/cf_layout.c io/layout/cf_layout.h \
	io/layout/cf_match.c io/layout/cf_match.h \
	io/layout/cf_time.c io/layout/cf_time.h \
	io/layout/chunk_cache.c io/layout/chunk_cache.h \
	io/layout/codec.c io/layout/codec.h \
	io/layout/contents.c io/layout/contents.h \
	io/layout/hdf5_array.c io/layout/hdf5_array.h \
	io/layout/hdf5_filters.c io/layout/hdf5_filters.h \
	io/layout/hdf5_layouts.c io/layout/hdf5_layouts.h \
	io/layout/hdf5_sources.c io/layout/hdf5_sources.h \
	io/layout/netcdf_classic.c io/layout/netcdf_classic.h \
	io/layout/netcdf_file.c io/layout/netcdf_file.h \
	io/layout/plane.c io/layout/plane.h \
	io/layout/source.c io/layout/source.h \
	io/layout/store.c io/layout/store.h \
	io/logs/tensorboard.c io/logs/tensorboard.h \
	io/model/checkpoint.c io/model/checkpoint.h \
	io/model/checkpoint_folder.c io/model/checkpoint_folder.h \
	io/model/checksum.c io/model/checksum.h \
	io/model/classes.c io/model/classes.h \
	io/model/climatenet.c \
	io/model/climatenet_config.c io/model/climatenet_config.h \
	io/model/donor.c io/model/donor.h \
	io/model/importer.h \
	io/model/metadata.c io/model/metadata.h \
	io/model/model.c io/model/model.h \
	io/model/parameters.c io/model/parameters.h \
	io/model/stored_graph.c io/model/stored_graph.h \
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
	io/sample/dataset.c io/sample/dataset.h \
	io/sample/dataset_open.c \
	io/sample/dataset_state.h \
	io/sample/entries.h \
	io/sample/input_identity.c io/sample/input_identity.h \
	io/sample/listing.c io/sample/listing.h \
	io/sample/mask_folder.c io/sample/mask_folder.h \
	io/sample/matching.c io/sample/matching.h \
	io/sample/prefetch.c io/sample/prefetch.h \
	io/sample/regridded.c io/sample/regridded.h \
	io/sample/repeats.c io/sample/repeats.h \
	io/sample/split.c io/sample/split.h \
	io/sample/statistics_file.c io/sample/statistics_file.h \
	io/sample/survey.c io/sample/survey.h \
	io/torch/archive.c io/torch/archive.h \
	io/torch/pickle.c io/torch/pickle.h \
	io/torch/state_dict.c io/torch/state_dict.h \
	io/torch/weights.c io/torch/weights.h

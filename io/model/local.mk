libclimseg_a_SOURCES += \
	io/model/checkpoint.c io/model/checkpoint.h \
	io/model/checkpoint_folder.c io/model/checkpoint_folder.h \
	io/model/metadata.c io/model/metadata.h \
	io/model/model.c io/model/model.h \
	io/model/seal.c io/model/seal.h \
	io/model/tensors.c io/model/tensors.h \
	io/model/warm_start.c io/model/warm_start.h

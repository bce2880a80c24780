dist_doc_DATA = \
	doc/architecture.md \
	doc/archives.md \
	doc/data.md \
	doc/deeplab.md \
	doc/evaluation.md \
	doc/files.md \
	doc/gpu.md \
	doc/install.md \
	doc/library.md \
	doc/models.md \
	doc/network.md \
	doc/onnx.md \
	doc/options.md \
	doc/performance.md \
	doc/profiling.md \
	doc/slurm.md \
	doc/storms.md \
	doc/training.md \
	doc/tutorial.md \
	doc/unet3d.md
docimagesdir = $(docdir)/images
dist_docimages_DATA = doc/images/storms.png

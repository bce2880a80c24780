check_PROGRAMS += tests/unet3d/test_windows tests/unet3d/augment_alike tests/unet3d/counting_train \
	tests/unet3d/counting_eval tests/unet3d/counting_predict
tests_unet3d_test_windows_LDADD = $(UNIT_TEST_LIBS)

counting_reads = -Wl,--wrap=cs_source_read
tests_unet3d_counting_train_SOURCES = src/app/train.c tests/unet3d/count_reads.c
tests_unet3d_counting_train_LDFLAGS = $(counting_reads)
tests_unet3d_counting_eval_SOURCES = src/app/eval.c tests/unet3d/count_reads.c
tests_unet3d_counting_eval_LDFLAGS = $(counting_reads)
tests_unet3d_counting_predict_SOURCES = src/app/predict.c tests/unet3d/count_reads.c
tests_unet3d_counting_predict_LDFLAGS = $(counting_reads)

unet3d_scripts = \
	tests/unet3d/motion.sh \
	tests/unet3d/predicting.sh \
	tests/unet3d/pytorch.sh \
	tests/unet3d/training.sh
TESTS += $(unet3d_scripts) tests/unet3d/test_windows
if HAVE_CUDA
TESTS += tests/unet3d/standin.sh
endif
EXTRA_DIST += $(unet3d_scripts) tests/unet3d/standin.sh tests/unet3d/common.sh \
	tests/unet3d/compare_with_pytorch.py tests/unet3d/series.py tests/peer/unet3d.py

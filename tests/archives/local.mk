# Each runs the Python file of its name, which writes its files with xarray, zarr, ecCodes and cdo.
archive_scripts = \
	tests/archives/derived.sh \
	tests/archives/every_form.sh \
	tests/archives/grib_files.sh \
	tests/archives/joining.sh \
	tests/archives/meshes.sh \
	tests/archives/rain_and_labels.sh \
	tests/archives/real_archives.sh \
	tests/archives/zarr_stores.sh
TESTS += $(archive_scripts)
EXTRA_DIST += $(archive_scripts) $(archive_scripts:.sh=.py) tests/archives/common.sh tests/archives/weather.py
FUZZERS += tests/archives/fuzz_grib.c tests/archives/fuzz_zarr.c

# shellcheck shell=bash
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

# need_built MACRO WHAT
need_built() {
    grep -q "^#define $1 " "$CLIMSEG_BUILD/config.h" || skip "this build has no $2"
}

# run_python NAME: runs tests/archives/NAME.py with the real writers, which CLIMSEG_ARCHIVE_TOOLS holds.
run_python() {
    if [[ ${CLIMSEG_ARCHIVE_TOOLS:-} ]]; then
        CLIMSEG_PYTHON=$CLIMSEG_ARCHIVE_TOOLS/bin/python
        PATH=$PATH:$CLIMSEG_ARCHIVE_TOOLS/bin
    fi
    need_python xarray netCDF4 h5py zarr eccodes scipy
    need_command cdo
    PYTHONPATH=$CLIMSEG_SOURCE/tests/data "$PYTHON" "$CLIMSEG_SOURCE/tests/archives/$1.py"
}

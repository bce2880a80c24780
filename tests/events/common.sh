# shellcheck shell=bash
# What the tests of storms and their statistics share.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
need_python numpy scipy netCDF4 h5py
export PYTHONPATH=$CLIMSEG_SOURCE/tests/events:$CLIMSEG_SOURCE/tests/eval:$CLIMSEG_SOURCE/tests/data

#!/bin/bash
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

need_python h5py netCDF4
"$PYTHON" "$CLIMSEG_SOURCE/tests/data/advice.py"

#!/bin/bash
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

need_shared data/formats
need_python h5py netCDF4
"$PYTHON" "$CLIMSEG_SOURCE/tests/data/real_files.py" "$SHARED"

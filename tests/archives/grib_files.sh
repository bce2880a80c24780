#!/bin/bash
# shellcheck source=tests/archives/common.sh
. "$CLIMSEG_SOURCE/tests/archives/common.sh"

need_built HAVE_ECCODES ecCodes
run_python grib_files

#!/bin/bash
# shellcheck source=tests/archives/common.sh
. "$CLIMSEG_SOURCE/tests/archives/common.sh"

need_built WITH_ZARR Zarr
need_built HAVE_BLOSC Blosc
need_built HAVE_ZSTD Zstandard
need_built HAVE_ECCODES ecCodes
run_python every_form

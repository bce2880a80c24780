#!/bin/bash
# shellcheck source=tests/archives/common.sh
. "$CLIMSEG_SOURCE/tests/archives/common.sh"

need_built HAVE_ECCODES ecCodes
need_shared data/grids
export SHARED
run_python real_archives

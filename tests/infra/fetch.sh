#!/bin/bash
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

need_shared data/models/ncar-4field
need_python json
"$PYTHON" "$CLIMSEG_SOURCE/tests/infra/fetch.py"

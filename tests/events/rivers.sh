#!/bin/bash
# The rule for rivers in IVT is that of TempestExtremes.
# shellcheck source=tests/events/common.sh
. "$CLIMSEG_SOURCE/tests/events/common.sh"
"$PYTHON" "$CLIMSEG_SOURCE/tests/events/rivers.py"

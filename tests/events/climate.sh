#!/bin/bash
# The climatology, the summary and the comparisons are those that NumPy finds.
# shellcheck source=tests/events/common.sh
. "$CLIMSEG_SOURCE/tests/events/common.sh"
"$PYTHON" "$CLIMSEG_SOURCE/tests/events/climate.py"

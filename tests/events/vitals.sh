#!/bin/bash
# Each storm's pressure, wind, transport, rain, basin and landfall are those that NumPy finds.
# shellcheck source=tests/events/common.sh
. "$CLIMSEG_SOURCE/tests/events/common.sh"
"$PYTHON" "$CLIMSEG_SOURCE/tests/events/vitals.py"

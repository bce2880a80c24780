#!/bin/bash
# Cyclones are followed as centres, whatever the grid and the time step.
# shellcheck source=tests/events/common.sh
. "$CLIMSEG_SOURCE/tests/events/common.sh"
"$PYTHON" "$CLIMSEG_SOURCE/tests/events/tracking.py"

#!/bin/bash
# The paced stand-in runs the real programs, and counts their passes.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"

export STANDIN_PACE_MS=5
ok climseg-data synth --output data --samples 10 --grid 768 1152
ok climseg-train --backend cuda --datadir data --epochs 1 --output run
expect_stderr '^stand-in: 9 passes, busy for 0\.045 s$'
ok climseg-predict --backend cuda --model run/model.h5 --datadir data --mirror --output masks
expect_stderr '^stand-in: 20 passes, busy for 0\.100 s$'
expect_equal "$(find masks -name '*.mask.nc' | wc -l)" 10

# Ten passes of 0.4 s take more than 4 s, however far the pipeline works ahead.
STANDIN_PACE_MS=400 ok climseg-predict --backend cuda --model run/model.h5 --datadir data --output planned --dry-run
expect_number "$(awk '/^Estimated time/ { split($3, t, ":"); print 3600 * t[1] + 60 * t[2] + t[3] }' "$STDOUT")" '>' 4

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

#!/bin/bash
# The GPU's regridding, copies, tiles, bands and averages give the reference's probabilities and masks.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"
# shellcheck source=tests/eval/training.sh
. "$CLIMSEG_SOURCE/tests/eval/training.sh"
need_python numpy scipy netCDF4

"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, weather, write

write("train.nc", *global_grid(17, 24), np.arange(10), **weather(1, 10, 17, 24))
# More steps than lanes, then another grid, which makes a new plan.
steps = weather(2, 5, 17, 24)
steps["TMQ"][1, 3, 4] = np.nan
write("in/a.nc", *global_grid(17, 24), np.arange(5), **steps)
write("in/b.nc", *global_grid(27, 31), [5, 6], **weather(3, 2, 27, 31))
write("large.nc", *global_grid(300, 400), **weather(4, 1, 300, 400))
END
train_tiny a --datadir train.nc --periodic --blocks 1 1
train_tiny b --datadir train.nc --channels TMQ latitude --seed 1 --blocks 1 1

# both NAME RANKS OPTION...
both() {
    local predict=(climseg-predict --probabilities --dtype float32 --datadir in "${@:3}")
    ok_ranks "$2" "${predict[@]}" --backend reference --output "$1/reference"
    ok_ranks "$2" "${predict[@]}" --backend cuda --output "$1/cuda"
}
both plain 1 --model a/model.h5
both copies 1 --model a/model.h5 b/model.h5 --mirror --rolls 3
both tiles 1 --model a/model.h5 --no-regrid --tile 22 22 --mirror
both bands 2 --model a/model.h5 --spatial-partitions 2 --mirror

"$PYTHON" - <<'END'
import numpy as np
from scenes import read

for case in ("plain", "copies", "tiles", "bands"):
    for name in "ab":
        expected, found = (read(f"{case}/{side}/{name}.mask.nc", "probability") for side in ("reference", "cuda"))
        assert expected.std(axis=(2, 3)).max() > 0.01, case
        # The convolutions round their inputs to TF32.
        assert np.abs(found - expected).max() < 2e-3, (case, name)
        assert np.array_equal(read(f"{case}/cuda/{name}.mask.nc", "LABELS"), found.argmax(axis=1)), (case, name)
END

# A GPU too small for the whole grid gets tiles.
STANDIN_MEMORY_MIB=12 ok climseg-predict --backend cuda --model a/model.h5 --datadir large.nc --no-regrid --output small
expect_stdout '^Tiles: '

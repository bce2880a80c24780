#!/bin/bash
# --missing reaches the network in training and prediction, and a resumed run keeps its own.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

need_python h5py numpy netCDF4
# A hole in a flat patch is filled with the patch's value.
"$PYTHON" - <<'END'
import shutil
from pathlib import Path

import h5py
import numpy as np

for folder, hole in ("flat", 30), ("holed", np.nan):
    for path in Path(shutil.copytree("data", folder)).glob("*.h5"):
        with h5py.File(path, "a") as file:
            file["climate/data"][0, 4:14, 4:14] = 30
            file["climate/data"][0, 5:13, 5:13] = hole
END
train=(climseg-train "${LINEAR[@]}" --epochs 1)
ok "${train[@]}" --datadir flat --output flat-run
ok "${train[@]}" --datadir holed --output nearest
cmp flat-run/model.h5 nearest/model.h5
ok "${train[@]}" --datadir holed --output min --missing min
expect_stderr 'become 0 after normalisation'
expect_other_weights nearest min

ok_ranks 2 "${train[@]}" --datadir holed --output min --epochs 2
grep -qx 'missing: min' min/params.yaml
run "${train[@]}" --datadir holed --output min --epochs 3 --missing nearest
expect_error 1 'missing was min and is now nearest'
ok climseg-train --backend cpu --datadir data --channels TMQ latitude --stem 2 --growth 2 --blocks 1 --images 0 \
    --use-batchnorm --gradient-lag 1 --average-weights 0.9 --epochs 2 --output old \
    --chkpt "$CLIMSEG_SOURCE/tests/train/version1/checkpoint.h5"
grep -qx 'missing: min' old/params.yaml

predict=(climseg-predict --model nearest/model.h5 --probabilities)
ok "${predict[@]}" --datadir flat --output masks/flat
ok_ranks 2 "${predict[@]}" --datadir holed --output masks/nearest --spatial-partitions 2
# Masks of the other rule are not finished ones.
cp -r masks/nearest masks/min
ok "${predict[@]}" --datadir holed --output masks/min --missing min
"$PYTHON" - <<'END'
from pathlib import Path

import netCDF4

flat, nearest, least = (
    netCDF4.Dataset(min(Path("masks", name).glob("*.nc")))["probability"][:] for name in ("flat", "nearest", "min")
)
assert abs(nearest - flat).max() < 1e-5 and abs(least - flat).max() > 1e-3
END

#!/bin/bash
# Tiles and bands of latitude give the probabilities of the whole grid, for each kind of network.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, weather, write

write("train.nc", *global_grid(33, 48), np.arange(10), **weather(1, 10, 33, 48))
write("in.nc", *global_grid(101, 135), [0, 1], **weather(2, 2, 101, 135))
END
train_tiny plain --datadir train.nc
train_tiny periodic --datadir train.nc --periodic --use-batchnorm
train_tiny unet --datadir train.nc --periodic --network unet --lr 2e-3

for model in plain periodic unet; do
    predict=(climseg-predict --model "$model/model.h5" --datadir in.nc --probabilities --no-regrid --mirror)
    ok "${predict[@]}" --output "$model/whole"
    ok "${predict[@]}" --output "$model/tiles" --tile 70 75
    expect_stdout '^Tiles: 73 x 75,'
    ok_ranks 3 "${predict[@]}" --output "$model/bands" --spatial-partitions 3
done

predict=(climseg-predict --model periodic/model.h5 --datadir in.nc --probabilities --mirror)
ok_ranks 4 "${predict[@]}" --no-regrid --output periodic/groups --spatial-partitions 2 --tile 70 75
ok "${predict[@]}" --no-regrid --output periodic/seams --tile 30 30 --overlap 1
ok "${predict[@]}" --output periodic/regridded
expect_stdout '^Regridding: 101 x 135 to 33 x 48'
ok_ranks 2 "${predict[@]}" --output periodic/regridded-bands --spatial-partitions 2

# The message says what the whole grid needs; with less than that, tiles are chosen.
run "${predict[@]}" --no-regrid --output none --tile 101 135 --max-memory 1000
expect_error 1 'needs [0-9.]+ MiB on tiles of 101 x 135'
bytes=$(awk '{ for (i = 1; i < NF; i++) if ($i == "needs") print int($(i + 1) * 0.8 * 1048576) }' "$STDERR")
ok "${predict[@]}" --no-regrid --output periodic/fitted --max-memory "$bytes"
expect_stdout '^Tiles: '
expect_not_in_file "$STDERR" seams

"$PYTHON" - <<'END'
import numpy as np
from scenes import read


def difference(model, a, b):
    first, second = (read(f"{model}/{name}/in.mask.nc", "probability") for name in (a, b))
    assert first.std(axis=(2, 3)).max() > 0.01, model
    return np.abs(first - second).max()


for model in ("plain", "periodic", "unet"):
    for name in ("tiles", "bands"):
        assert difference(model, "whole", name) < 2e-5, (model, name)
for name in ("groups", "fitted"):
    assert difference("periodic", "whole", name) < 2e-5, name
assert difference("periodic", "regridded", "regridded-bands") < 2e-5
assert difference("periodic", "whole", "seams") > 1e-3
END

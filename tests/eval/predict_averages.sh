#!/bin/bash
# Mirrors, rolls, several models and regridding give what a user would get by doing each step by hand.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

"$PYTHON" - <<'END'
import netCDF4
import numpy as np
from scenes import global_grid, weather, write

lat, lon = global_grid(33, 48)
write("train.nc", lat, lon, np.arange(10), **weather(1, 10, 33, 48))
fine = weather(2, 1, 65, 96)
write("in/fine.nc", *global_grid(65, 96), **fine)
scene = {name: values[:, ::2, ::2] for name, values in fine.items()}
write("in/plain.nc", lat, lon, **scene)
write("in/mirrored.nc", lat, lon, TMQ=scene["TMQ"][:, ::-1], V850=-scene["V850"][:, ::-1])
for roll in (16, 32):
    write(f"in/rolled{roll}.nc", lat, lon, **{name: np.roll(values, -roll, axis=2) for name, values in scene.items()})
write("coarse.nc", *global_grid(6, 8), **weather(3, 1, 6, 8))
write("staggered.nc", lat, lon, TMQ=scene["TMQ"])
with netCDF4.Dataset("staggered.nc", "a") as file:
    for name, units, values in zip(("slat", "slon"), ("degrees_north", "degrees_east"), global_grid(65, 96)):
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", name).units = units
        file[name][:] = values
    file.createVariable("V850", "f4", ("time", "slat", "slon"))[:] = fine["V850"]
scene["TMQ"][0, 3, 4] = np.nan
write("holed.nc", lat, lon, **scene)
END
train_tiny a --datadir train.nc --channels TMQ V850 latitude
train_tiny b --datadir train.nc --channels TMQ --seed 1

predict=(climseg-predict --probabilities)
ok "${predict[@]}" --model a/model.h5 --datadir in --output a
ok "${predict[@]}" --model b/model.h5 --datadir in/plain.nc --output b
ok "${predict[@]}" --model a/model.h5 b/model.h5 --datadir in/plain.nc --output both
ok "${predict[@]}" --model a/model.h5 --datadir in/plain.nc --output mirror --mirror
ok "${predict[@]}" --model a/model.h5 --datadir in/plain.nc --output rolls --rolls 3
ok_ranks 2 "${predict[@]}" --model a/model.h5 --datadir holed.nc --output holed
expect_equal "$(grep -c 'missing value' "$STDERR")" 1
expect_stderr 'holed.nc has missing values'
ok "${predict[@]}" --model b/model.h5 --datadir coarse.nc --output coarse
expect_stderr 'trained on a much finer grid'

train_tiny c --datadir train.nc --channels V850
run "${predict[@]}" --model b/model.h5 c/model.h5 --datadir staggered.nc --output staggered
expect_error 1 "staggered.nc: one model's channels lie on a grid of 33 x 48, and another's on 65 x 96"

"$PYTHON" - <<'END'
import numpy as np
from numpy.testing import assert_allclose
from scenes import read


def chances(folder, name="plain"):
    return read(f"{folder}/{name}.mask.nc", "probability")[0]


plain, fine = chances("a"), chances("a", "fine")
rolled = [np.roll(chances("a", f"rolled{roll}"), roll, axis=2) for roll in (16, 32)]
for folder, others in (("both", [chances("b")]), ("mirror", [chances("a", "mirrored")[:, ::-1]]), ("rolls", rolled)):
    assert np.abs(chances(folder) - plain).max() > 1e-3, folder
    assert_allclose(chances(folder), np.mean([plain, *others], axis=0), atol=2e-6, err_msg=folder)
assert_allclose(fine[:, ::2, ::2], plain, atol=2e-6)
assert_allclose(fine[:, 1::2, ::2], (plain[:, 1:] + plain[:, :-1]) / 2, atol=2e-6)
assert_allclose(fine[:, ::2, 1::2], (plain + np.roll(plain, -1, axis=2)) / 2, atol=2e-6)
assert np.isfinite(chances("holed", "holed")).all()
END

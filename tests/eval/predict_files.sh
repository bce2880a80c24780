#!/bin/bash
# Masks keep their input's coordinates, times and order, are the same on any ranks, and are not made twice.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4 xarray PIL

"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, turned, weather, write

lat, lon = global_grid(33, 48)
write("train.nc", lat, lon, np.arange(20), **weather(1, 20, 33, 48))
scene = weather(2, 5, 33, 48)
write("in/plain.nc", lat, lon, 6 * np.arange(5), "hours since 1850-02-30", "360_day", **scene)
write("in/turned.nc", times=np.arange(5) / 4, units="days since 1995-07-14", **turned(lat, lon, **scene))
write("in/repeated.nc", lat, np.append(lon, 360), **{k: np.dstack([v, v[..., :1]])[:1] for k, v in scene.items()})
write("in/regional.nc", lat[8:25], lon[5:30], [0], **{k: v[:1, 8:25, 5:30] for k, v in scene.items()})
write("renamed.nc", lat, lon, first=scene["TMQ"], second=scene["V850"])
END
train_tiny run --datadir train.nc --periodic --channels TMQ V850 latitude
predict=(climseg-predict --model run/model.h5 --probabilities)

ok "${predict[@]}" --datadir in --output one --png --tiff --coastlines none
expect_stdout '^Predicted: 12 samples in 4 files'
ok_ranks 3 "${predict[@]}" --datadir in --output three --tiff
ok "${predict[@]}" --datadir renamed.nc --output renamed --channels first second

"$PYTHON" - <<'END'
import numpy as np
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence
from pictures import Picture
from scenes import read, turned

masks = {}
for name in ("plain", "turned", "repeated", "regional"):
    source, mask = xarray.load_dataset(f"in/{name}.nc"), xarray.load_dataset(f"one/{name}.mask.nc")
    masks[name] = mask
    assert set(source.coords) == set(mask.coords) - {"class"}
    for axis in source.coords:
        assert_array_equal(mask[axis], source[axis])
    assert mask.LABELS.dims == ("time", "lat", "lon") and mask.probability.dims == ("time", "class", "lat", "lon")
    assert mask.LABELS.flag_meanings == "background tropical_cyclone atmospheric_river"
    assert list(mask.LABELS.flag_values) == [0, 1, 2] and mask.Conventions.startswith("CF-")
    assert len(mask.model_identity) == 16
    assert_allclose(mask.probability.sum("class"), 1, atol=1e-6)
    assert_array_equal(mask.LABELS, mask.probability.argmax("class"))
    assert mask.equals(xarray.load_dataset(f"three/{name}.mask.nc"))

plain = masks["plain"]
assert len(np.unique(plain.LABELS)) > 1
expected = turned(plain.lat.values, plain.lon.values, river=plain.probability.values[:, 2])["river"]
assert_array_equal(masks["turned"].probability[:, 2], expected)
assert_array_equal(masks["repeated"].probability[0], plain.probability[0, :, :, [*range(48), 0]])
assert_array_equal(read("renamed/renamed.mask.nc", "probability"), plain.probability)

for path in ("one/plain.mask.tif", "three/turned.mask.tif"):
    assert_array_equal([np.array(page) for page in ImageSequence.Iterator(Image.open(path))], plain.LABELS[:, ::-1])
for name in "plain", "turned":
    picture = Picture(f"one/{name}.00003.png")
    picture.expect_field(read("in/plain.nc", "TMQ")[3, ::-1])
    picture.expect_outlines(plain.LABELS.values[3, ::-1])
    assert picture.legend_classes() == [1, 2]
assert picture.words.startswith("1995-07-14 18:00 UTC. Water vapour") and "Predicted by model.h5" in picture.words
END

ok_ranks 2 "${predict[@]}" --datadir in --output one --png --tiff
expect_stdout '^Already finished: 4 files'
rm one/regional.png
echo damaged >one/turned.mask.nc
touch -d 2001-01-01 in/repeated.nc
ok "${predict[@]}" --datadir in --output one --png --tiff
expect_stdout '^Predicted: 7 samples in 3 files'
ok "${predict[@]}" --datadir in --output one --mirror
expect_stdout '^Predicted: 12 samples'
train_tiny other --datadir train.nc --seed 1
run climseg-predict --model other/model.h5 --datadir in --output one --mirror
expect_error 1 'one/plain.mask.nc was predicted by another model .*/run/model.h5' --overwrite
ok climseg-predict --model other/model.h5 --datadir in --output one --mirror --overwrite
expect_stdout '^Predicted: 12 samples'
expect_no_file one/plain.00003.png one/plain.mask.tif
ok climseg-predict --model other/model.h5 --datadir in --output one --mirror --png
expect_stdout '^Predicted: 12 samples'

# Masks beside their inputs are not taken for inputs.
ok "${predict[@]}" --datadir in --output in
ok "${predict[@]}" --datadir in --output in
expect_stdout '^Already finished: 4 files'

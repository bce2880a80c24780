#!/bin/bash
# The pictures of label can be read back to their fields and masks, and they follow their masks through reruns.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4 PIL

"$PYTHON" - <<'END'
import os
import struct

import numpy as np
from scenes import write

random = np.random.default_rng(0)
for number in range(6):
    height, width, step = random.integers(3, 24), random.integers(3, 36), random.choice([0.25, 1, 2.5])
    lat, lon = random.uniform(-60, 0) + step * np.arange(height), random.uniform(-180, 300) + step * np.arange(width)
    transport = random.uniform(0, 500, (1, height, width))
    transport[0, 1, 2] = np.nan if number % 2 else 0
    write(f"in/random{number}.nc", lat[:: (-1) ** number], lon, [0], IVT=transport)

lat, lon = np.arange(-85.0, 90, 10), np.arange(5.0, 360, 10)
vapour = np.tile(10 + np.arange(36.0), (2, 18, 1))
write("in/series.nc", lat, lon, [0, 30], units="hours since 2001-02-29", calendar="360_day", TMQ=vapour)
write("in/fine.nc", np.linspace(-90, 90, 9), np.arange(1500) * 0.24, [0], TMQ=np.ones((1, 9, 1500)))
for name in b"in/latin\xe9.nc", ("in/\ufffe" + "é" * 100 + ".nc").encode():
    write("odd.nc", lat[:1], lon[:1], [0], TMQ=vapour[:1, :1, :1])
    os.rename(b"odd.nc", name)

# One line along 40 north, across the map's seam.
shape = struct.pack("<i4d3i4d", 3, 0, 0, 0, 0, 1, 2, 0, -20, 40, 30, 40)
with open("coast.shp", "wb") as file:
    file.write(struct.pack(">i96x2i", 9994, 1, len(shape) // 2) + shape)
END
label=(climseg-data label in --ivt-length 0 --ivt-aspect 0)
ok_ranks 2 "${label[@]}" --output out --png --coastlines none
expect_equal "$(find out -name '*.png' | wc -l)" 11
ok climseg-data label in/series.nc --output coast --png --coastlines coast.shp

"$PYTHON" - <<'END'
import numpy as np
from numpy.testing import assert_allclose
from PIL import Image
from pictures import Picture
from scenes import read

for number in range(6):
    picture, order = Picture(f"out/random{number}.png"), -((-1) ** number)
    picture.expect_field(np.ma.filled(read(f"in/random{number}.nc", "IVT"), np.nan)[0, ::order])
    labels = np.ma.filled(read(f"out/random{number}.mask.nc", "LABELS"), 0)[0, ::order]
    assert (labels == 2).any()
    picture.expect_outlines(labels)
    assert picture.legend_classes() == [2] and "Vapour transport (kg/m/s)" in picture.words
    assert picture.words.endswith("Labelled by threshold rules: Atmospheric river" + ", No data" * (number % 2))

first, second = Picture("out/series.00000.png"), Picture("out/series.00001.png")
assert second.words.startswith("2001-02-30 06:00 (360_day). Water vapour (kg/m²), 10 to 45."), second.words
changed = (first.pixels != second.pixels).any(2)
assert changed[: first.top, : first.left + 200].any() and not changed[first.top :].any()
lat, lon = first.ticks(-90, 90, 0, 360)
assert_allclose(lat, np.arange(90, -91, -30), atol=0.4)
assert_allclose(lon, np.arange(0, 361, 60), atol=0.4)
assert Image.open("out/fine.png").width > 1500

rows, columns = np.nonzero((Picture("coast/series.00000.png").map != first.map).any(2))
assert_allclose(90 - rows * 180 / first.map.shape[0], 40, atol=0.5)
east = ((columns + 0.5) * 360 / first.map.shape[1] + 180) % 360 - 180
assert_allclose([east.min(), east.max()], [-20, 30], atol=0.5)
END

label=(climseg-data label in/series.nc --output again --coastlines none)
ok "${label[@]}"
echo mine >again/series.00001.png
run "${label[@]}" --png
expect_error 1 'again/series.00001.png exists, and is not a picture' --overwrite
ok "${label[@]}" --png --overwrite
cmp {out,again}/series.00001.png
ok "${label[@]}" --png
expect_stdout '^Already finished: 2 samples'
rm again/series.00000.png
ok "${label[@]}" --png
cmp {out,again}/series.00000.png
ok "${label[@]}" --tmq-threshold 30
expect_no_file again/series.0000{0,1}.png
run_ranks 2 "${label[@]}" --png --coastlines in/series.nc
expect_error 1 'is not a shapefile'

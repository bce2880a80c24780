#!/bin/bash
# Times climseg-data stats on a compressed file whose chunks span time, as xarray writes it by default, beside the
# same values with a chunk a step. It needs a Python with xarray and netCDF4, which PYTHON may name.
#
#     bench/time_chunks.sh [BUILD_DIR]
#
# SIZES lists the files as STEPSxROWSxCOLUMNS.
set -euo pipefail

# shellcheck source=bench/spread.sh
. "$(dirname "$0")/spread.sh"
data=$(realpath "${1:-build}")/climseg-data
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

write_files() {
    "${PYTHON:-/usr/bin/python3}" - "$1" <<'END'
import sys

import numpy as np
import xarray

steps, rows, columns = shape = tuple(map(int, sys.argv[1].split("x")))
random, axes = np.random.default_rng(0), ("time", "lat", "lon")
vapour, pressure = random.uniform(0, 70, shape).astype("f4"), random.uniform(98e3, 103e3, shape).astype("f4")
data = xarray.Dataset(
    {"TMQ": (axes, vapour), "PSL": (axes, pressure), "LABELS": (axes, np.digitize(vapour, [50, 60]).astype("i1"))},
    {
        "time": ("time", 3.0 * np.arange(steps), {"units": "hours since 2000-01-01"}),
        "lat": np.linspace(-90, 90, rows),
        "lon": np.arange(columns) * 360 / columns,
    },
)
for name, chunks in ("step", {"chunksizes": (1, rows, columns)}), ("span", {}):
    data.to_netcdf(f"{name}.nc", encoding={field: {"zlib": True, "complevel": 1, **chunks} for field in data})
print(sys.argv[1], "in chunks of", xarray.open_dataset("span.nc").TMQ.encoding["chunksizes"])
END
}

# seconds RANKS FILE
seconds() {
    local TIMEFORMAT=%R
    { time "${MPIEXEC:-mpiexec.mpich}" -n "$1" "$data" stats "$2" --output stats.h5 >/dev/null 2>&3; } 3>&2 2>&1
}

for size in ${SIZES:-800x48x72 800x181x360}; do
    write_files "$size"
    for ranks in 1 2; do
        for ((round = 0; round < ${ROUNDS:-5}; round++)); do
            step=$(seconds "$ranks" step.nc)
            span=$(seconds "$ranks" span.nc)
            echo "$step $span"
        done >rounds.txt
        echo "  $ranks ranks, seconds with a chunk a step:   $(spread rounds.txt 1)"
        echo "  $ranks ranks, seconds with chunks over time: $(spread rounds.txt 2)"
        echo "  $ranks ranks, their ratio:                   $(spread rounds.txt 2 1)"
    done
done

#!/usr/bin/env python3
"""Time a whole job, from NetCDF to masks and a table of storms, beside a script of xarray, PyTorch and SciPy."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr
from beside_peers import KEEP_FREED_MEMORY, ratio
from measure import TREE, print_header, print_row

STEPS = 200


def write_series(snapshot: str, path: Path) -> None:
    """The snapshot's weather drifts east."""
    one = xr.load_dataset(snapshot)[["TMQ", "U850", "V850", "PSL"]].drop_encoding().sortby("lat")
    series = xr.concat([one.roll(lon=2 * step) for step in range(STEPS)], "time")
    series.assign_coords(time=xr.date_range("2018-08-05", periods=STEPS, freq="6h")).to_netcdf(path)


def seconds_of(*commands: list[str | Path], **environment: str) -> float:
    started = time.perf_counter()
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env={**os.environ, **environment})
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the folder of ncar-cgnet")
    parser.add_argument("snapshot", help="a NetCDF file with one step of its fields at 0.5 degrees")
    parser.add_argument("--build", type=Path, default=TREE / "build")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as name:
        data = Path(name, "series.nc")
        write_series(args.snapshot, data)
        for turn in range(args.rounds):
            masks, storms, script = (Path(name, f"{part}{turn}") for part in ("masks", "storms", "script"))
            ours.append(
                seconds_of(
                    [args.build / "climseg-predict", "--model", args.model, "--datadir", data, "--output", masks],
                    [args.build / "climseg-events", "--datadir", masks, "--output", storms],
                )
            )
            peer = TREE / "tests" / "peer" / "storm_script.py"
            theirs.append(seconds_of([sys.executable, "-B", peer, args.model, data, script], **KEEP_FREED_MEMORY))
        own, other = (xr.load_dataset(path).LABELS.values for path in (masks / "series.mask.nc", script / "masks.nc"))
    print_header("climseg", "script", "ratio", "pixels that differ")
    times = (f"{statistics.median(side):.1f} s" for side in (ours, theirs))
    print_row(*times, ratio(theirs, ours), f"{np.count_nonzero(own != other)} of {own.size}")


if __name__ == "__main__":
    main()

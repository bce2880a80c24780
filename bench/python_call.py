#!/usr/bin/env python3
"""Time Model.predict on one step in memory, beside the bare CGNet on the same grid. It needs xarray."""

from __future__ import annotations

import importlib
import os
import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import xarray as xr
from measure import TREE, parser_with_common_options, print_header, print_row, time_climseg

GRID = 768, 1152


def main() -> None:
    parser = parser_with_common_options(__doc__)
    parser.add_argument("model", help="a CGNet for this grid, such as ncar-cgnet")
    parser.add_argument("data", help="a NetCDF file with the model's fields, on any regular grid")
    args = parser.parse_args()
    os.environ["CLIMSEG_LIBRARY"] = str(Path(args.climseg).with_name("libclimseg.so.1"))
    sys.path.insert(0, str(TREE / "api" / "python"))
    climseg = importlib.import_module("climseg")
    warnings.simplefilter("ignore", climseg.DataWarning)
    lat, lon = np.linspace(-90, 90, GRID[0]), np.arange(GRID[1]) * 360 / GRID[1]
    step = xr.load_dataset(args.data).sel(lat=lat, lon=lon, method="nearest").assign_coords(lat=lat, lon=lon)
    step = step.map(lambda field: field.copy(data=np.ascontiguousarray(field)), keep_attrs=True)
    threads = len(os.sched_getaffinity(0))
    model = climseg.Model(args.model, backend="cpu", threads=threads)

    def time_calls(probabilities: bool) -> float:
        times = []
        for _ in range(args.steps + 1):
            started = time.perf_counter()
            model.predict(step, probabilities=probabilities)
            times.append(time.perf_counter() - started)
        return statistics.median(times[1:])

    rounds = [(time_climseg(args, "cgnet", GRID, threads).predict_s, time_calls(False), time_calls(True)) for _ in range(5)]
    print_header("result", "call", "against the bare network")
    for column, name in ((1, "masks"), (2, "masks and probabilities")):
        ratios = [times[column] / times[0] for times in rounds]
        print_row(
            name,
            f"{statistics.median(times[column] for times in rounds):.3f} s",
            f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        )


if __name__ == "__main__":
    main()

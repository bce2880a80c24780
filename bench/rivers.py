"""Times `climseg-data label` beside plain NumPy on one core, on a series made from one field of IVT.

    PYTHONPATH=tests/events:tests/eval python3 bench/rivers.py BUILD_DIR FILE_WITH_IVT

Both read the series and write deflated masks. NumPy finds its neighbours once, and its imports are not timed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np
from plain_rivers import neighbours, rivers
from scenes import read, write

ROUNDS, STEPS = 5, 400


def label_with_numpy() -> None:
    with netCDF4.Dataset("in.nc") as source, netCDF4.Dataset("numpy.nc", "w") as out:
        source.set_auto_mask(False)
        lat, lon = source["lat"][:], source["lon"][:]
        for name, size in ("time", None), ("lat", len(lat)), ("lon", len(lon)):
            out.createDimension(name, size)
        labels = out.createVariable("LABELS", "i1", ("time", "lat", "lon"), zlib=True, complevel=1)
        places = list(neighbours(lat, lon))
        for step in range(STEPS):
            labels[step] = 2 * rivers(source["IVT"][step], lat, lon, places)


def main() -> None:
    program, field = Path(sys.argv[1]).resolve() / "climseg-data", Path(sys.argv[2]).resolve()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        series = np.array([np.roll(read(field, "IVT")[0], step, 1) for step in range(STEPS)])
        write("in.nc", read(field, "lat"), read(field, "lon"), 3 * np.arange(STEPS), IVT=series)
        own, peer = [], []
        for turn in range(ROUNDS):
            start = time.perf_counter()
            subprocess.run([str(program), "label", "in.nc", "--output", f"out{turn}"], check=True, capture_output=True)
            own.append(time.perf_counter() - start)
            label_with_numpy()
            peer.append(time.perf_counter() - start - own[-1])
        differing = (read("out0/in.mask.nc", "LABELS") != read("numpy.nc", "LABELS")).mean()
    ratios = [b / a for a, b in zip(own, peer, strict=True)]
    print(
        f"climseg {statistics.median(own):.2f} s, NumPy {statistics.median(peer):.2f} s; {differing:.1e} of the pixels differ"
    )
    print(f"speed-up: {statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})")


if __name__ == "__main__":
    main()

"""Times a loader written with h5py and NumPy that does the work of climseg's reader, and prints samples a second.

It reads the chosen channels and the labels, and leaves (channels, height, width) float32 normalised by stats.h5,
with 0 for what is not finite. It is given every advantage: a process for each worker, buffers that are reused,
arithmetic in place, and no samples sent to another process.
"""

import argparse
import multiprocessing
import time
from pathlib import Path

import h5py
import numpy as np


def load(paths: list[Path], channels: list[int], stats: np.ndarray, epochs: int) -> float:
    """Returns the seconds of all epochs but the first."""
    low, factor = stats[:, 0], 1 / (stats[:, 1] - stats[:, 0])
    with h5py.File(paths[0]) as file:
        last = "labels_0" in file["climate"]
        label_name = "climate/labels_0" if last else "climate/labels"
        labels = np.empty(file[label_name].shape, np.uint8)
        stored = np.empty(file["climate/data"].shape, np.float32)
    fields = np.empty((len(channels), *labels.shape), np.float32)
    start = 0.0
    for epoch in range(epochs):
        start = time.perf_counter() if epoch == 1 else start
        for path in paths:
            with h5py.File(path) as file:
                data = file["climate/data"]
                file[label_name].read_direct(labels)
                if last:
                    data.read_direct(stored)
                for plane, channel in zip(fields, channels):
                    if not last:
                        data.read_direct(plane, np.s_[channel])
                    np.subtract(stored[:, :, channel] if last else plane, low[channel], out=plane)
                    plane *= factor[channel]
                    if not np.isfinite(plane).all():
                        np.nan_to_num(plane, copy=False, posinf=0, neginf=0)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--channels", type=int, nargs="+", required=True)
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("data-*.h5"))
    with h5py.File(options.folder / "stats.h5") as file:
        stats = file["climate/stats"][...].astype(np.float32)
    shares = [(paths[i :: options.workers], options.channels, stats, options.epochs) for i in range(options.workers)]
    with multiprocessing.Pool(options.workers) as pool:
        seconds = max(pool.starmap(load, shares))
    print(f"{len(paths) * (options.epochs - 1) / seconds:.1f}")


if __name__ == "__main__":
    main()

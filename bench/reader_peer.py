"""Times a loader written with h5py and NumPy that does the work of climseg's reader, and prints samples a second.

It reads the chosen channels and the labels, and leaves (channels, height, width) float32 normalised by stats.h5,
with 0 for what is not finite. Each worker is a process, and no sample is sent to another one. The plain loader is
what a Dataset's __getitem__ would hold; the tuned one reuses its buffers and works in place, a plane at a time.
"""

import argparse
import multiprocessing
import time
from pathlib import Path

import h5py
import numpy as np


class Loader:
    def __init__(self, first: Path, channels: list[int]) -> None:
        with h5py.File(first.parent / "stats.h5") as file:
            stats = file["climate/stats"][...].astype(np.float32)[channels]
        self.channels = channels
        self.low, self.factor = stats[:, 0, None, None], 1 / (stats[:, 1] - stats[:, 0])[:, None, None]
        with h5py.File(first) as file:
            self.last = "labels_0" in file["climate"]
            self.label_name = "climate/labels_0" if self.last else "climate/labels"
            self.labels = np.empty(file[self.label_name].shape, np.uint8)
            self.stored = np.empty(file["climate/data"].shape, np.float32)
        self.fields = np.empty((len(channels), *self.labels.shape), np.float32)

    def plain(self, file: h5py.File) -> None:
        data = file["climate/data"]
        chosen = slice(None) if len(self.channels) == 16 else self.channels
        fields = np.ascontiguousarray(data[...].transpose(2, 0, 1)[chosen]) if self.last else data[chosen]
        fields = (fields - self.low) * self.factor
        self.fields = fields if np.isfinite(fields).all() else np.nan_to_num(fields, posinf=0, neginf=0)
        self.labels = file[self.label_name][...]

    def tuned(self, file: h5py.File) -> None:
        data = file["climate/data"]
        file[self.label_name].read_direct(self.labels)
        if self.last:
            data.read_direct(self.stored)
        for plane, channel, low, factor in zip(self.fields, self.channels, self.low.flat, self.factor.flat):
            if not self.last:
                data.read_direct(plane, np.s_[channel])
            np.subtract(self.stored[:, :, channel] if self.last else plane, low, out=plane)
            plane *= factor
            if not np.isfinite(plane).all():
                np.nan_to_num(plane, copy=False, posinf=0, neginf=0)


def work(paths: list[Path], options: argparse.Namespace) -> float:
    """Returns the seconds of all epochs but the first."""
    load = getattr(Loader(paths[0], options.channels), options.style)
    start = 0.0
    for epoch in range(options.epochs):
        start = time.perf_counter() if epoch == 1 else start
        for path in paths:
            with h5py.File(path) as file:
                load(file)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=["plain", "tuned"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--channels", type=int, nargs="+", required=True)
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("data-*.h5"))
    with multiprocessing.Pool(options.workers) as pool:
        seconds = max(pool.starmap(work, [(paths[i :: options.workers], options) for i in range(options.workers)]))
    print(f"{len(paths) * (options.epochs - 1) / seconds:.1f}")


if __name__ == "__main__":
    main()

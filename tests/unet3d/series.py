"""Writes the series that the tests of the 3-D U-Net read, and compares their masks."""

import os
import sys

import numpy as np
from scenes import global_grid, read, weather, write


def write_steps(path, fields, first, end, start=0):
    steps = {name: values[first:end] for name, values in fields.items()}
    write(path, *global_grid(*fields["TMQ"].shape[1:]), 6 * (start + np.arange(first, end)), **steps)


def peer():
    fields = weather(1, 7, 13, 20)
    write_steps("data/b.nc", fields, 0, 3)
    write_steps("data/a.nc", fields, 3, 5)
    write_steps("data/c.nc", fields, 5, 7, start=1)


def training():
    fields = weather(2, 20, 21, 30)
    write_steps("data/a.nc", fields, 0, 9)
    write_steps("data/b.nc", fields, 9, 20)
    write_steps("lone.nc", fields, 0, 1)
    write("timeless.nc", *global_grid(21, 30), **fields)
    write_steps("still.nc", {name: values[:1].repeat(6, 0) for name, values in fields.items()}, 0, 6)


def predicting():
    runs = [weather(3 + run, 80, 24, 36) for run in range(2)]
    for run, fields in enumerate(runs):
        write_steps(f"whole/run{run}.nc", fields, 0, 80)
        # The names are not in time order, and the last two parts share a step.
        for part, (first, end) in {9: (0, 7), 10: (7, 8), 11: (8, 41), 12: (40, 80)}.items():
            write_steps(f"parts/part{part}_run{run}.nc", fields, first, end)
    twice = {name: values[:9].repeat(2, 0)[:17] for name, values in runs[0].items()}
    twice["TMQ"][1::2] = 0
    write("finer.nc", *global_grid(24, 36), 3 * np.arange(17), **twice)
    write("coarser.nc", *global_grid(24, 36), 24 * np.arange(3), **weather(5, 3, 24, 36))
    write_steps("nine.nc", runs[0], 0, 9)
    write_steps("lone.nc", runs[0], 0, 1)
    write_steps("regridded.nc", weather(6, 4, 31, 50), 0, 4)


def moving():
    """Round blobs, all alike, at random places: class 1 drifts east and class 2 west."""
    random = np.random.default_rng(7)
    height, width, steps = 12, 24, 8
    rows, columns = np.mgrid[:height, :width]
    for episode in range(28):
        field, labels = np.zeros((2, steps, height, width))
        for row in (2.5, 8.5):
            start, label = random.uniform(0, width), random.integers(1, 3)
            centres = start + (1.5 if label == 1 else -1.5) * np.arange(steps).reshape(-1, 1, 1)
            east = (columns - centres + width / 2) % width - width / 2
            blob = np.exp(-(east**2 + (rows - row) ** 2) / 8)
            field += blob
            labels[blob > 0.5] = label
        times = 6 * (2 * steps * episode + np.arange(steps))
        folder = "train" if episode < 20 else "validation"
        write(f"{folder}/{episode}.nc", *global_grid(height, width), times, TMQ=20 + 30 * field, LABELS=labels)


def same(*pairs):
    """Pairs of masks, each as FILE or FILE:FIRST:END:STRIDE, must have the same probabilities."""

    def probabilities(text):
        path, *steps = text.split(":")
        return read(path, "probability")[slice(*map(int, steps or [sys.maxsize]))]

    tolerance = float(os.environ.get("TOLERANCE", "1e-4"))
    for first, second in zip(pairs[::2], pairs[1::2], strict=True):
        expected, found = probabilities(first), probabilities(second)
        assert expected.std(axis=(2, 3)).max() > 0.01 and expected.shape == found.shape, (first, second)
        assert np.abs(found - expected).max() < tolerance, (first, second, np.abs(found - expected).max())


globals()[sys.argv[1]](*sys.argv[2:])

"""Synthetic scenes are the same in every layout and on any ranks, and no threshold on one channel solves them."""

import csv
from pathlib import Path

import h5py
import numpy as np
from reading import close, data, expect_error, read, run_tests, same

ALL = " ".join(map(str, range(16)))


def synth(folder, *options, **how):
    data("synth", folder, "--samples", 4, "--grid", 19, 31, *options, **how)
    return read(folder, channels=ALL, labels=True)


def test_layouts_ranks_and_seeds():
    single = synth("single")
    with h5py.File("single/data-2000-01-01-03-1.h5") as file:
        same(file["climate/data"], single.fields[3])
        same(file["climate/labels"], single.labels[3])
    for layout, options, ranks in [
        ("pair", [], 1),
        ("deepcam", [], 3),
        ("merged", [], 3),
        ("netcdf", ["--steps-per-file", 3], 1),
    ]:
        got = synth(layout, "--layout", layout, *options, ranks=ranks)
        same(got.fields, single.fields)
        same(got.labels, single.labels)
        assert got.times == single.times
    half = np.array(synth("half", "--dtype", "float16").fields)
    for channel, exact in enumerate(np.swapaxes(single.fields, 0, 1)):
        assert np.abs(half[:, channel] - exact).max() <= 1e-3 * np.ptp(exact), channel
    assert not np.array_equal(synth("other", "--seed", 1).labels, single.labels)


def best_threshold_iou(values, truth):
    """Over every threshold, from above and from below."""
    best = 0
    for order in np.argsort(values), np.argsort(-values):
        hits = np.cumsum(truth[order])
        best = max(best, (hits / (truth.sum() + np.arange(1, len(order) + 1) - hits)).max())
    return best


def test_no_threshold_solves_it_and_tracks_are_true():
    data("synth", "a", "--samples", 24, "--grid", 64, 96, "--tracks", "tracks.csv")
    got = read("a", channels=ALL, labels=True)
    fields, labels = np.array(got.fields), np.array(got.labels)
    for label in 1, 2:
        scores = [
            best_threshold_iou(fields[::3, channel].ravel(), labels[::3].ravel() == label) for channel in range(16)
        ]
        print(" ", label, np.round(scores, 2))
        assert max(scores) < 0.45
    rows = list(csv.DictReader(Path("tracks.csv").read_text().splitlines()))
    hits = [
        labels[
            int(row["step"]),
            np.abs(np.subtract(got.lat, float(row["lat"]))).argmin(),
            round(float(row["lon"]) / 3.75) % 96,
        ]
        == int(row["class"])
        for row in rows
    ]
    assert len(hits) > 200 and all(hits)
    close(got.lat[-1], 90)


def test_unwritable_output():
    Path("file").touch()
    expect_error(data("synth", "file/inner", status=1, ranks=2), "cannot make the folder file")
    expect_error(data("synth", "a", "--start", "2001-02-29", status=2), "--start")


run_tests(globals())

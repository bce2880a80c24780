"""A sample's time is the one that it is valid for, and a step is used once."""

import shutil
from pathlib import Path

import h5py
import numpy as np
from reading import classes, close, data, field, read, refused, run, run_tests, same, write_netcdf

HOURS = {"units": "hours since 2000-01-01"}
START, LEAD = (
    {**HOURS, "standard_name": "forecast_reference_time"},
    {"units": "hours", "standard_name": "forecast_period"},
)
VALID = {**HOURS, "standard_name": "time"}
TMQ, LABELS = field(0, (6, 7, 12)), classes(0, (6, 7, 12))


def stamps(*hours):
    return [str(np.datetime64("2000-01-01T00:00:00") + np.timedelta64(int(hour), "h")) for hour in hours]


def test_wherever_cf_puts_the_time():
    minutes = {"units": "minutes", "standard_name": "forecast_period"}
    forms = [
        ("time", {"time": ("time", [0, 6], START), "when": ("time", [3, 9], VALID)}),
        ("time", {"time": ("time", [0, 6], START), "period": ("", 180, minutes)}),
        ("time", {"time": ("time", [0, 1], START), "period": ("time", [3, 8], LEAD)}),
        ("time", {"time": ("time", [3, 9], HOURS), "reftime": ("", 0, HOURS), "period": ("time", [3, 9], LEAD)}),
        ("time", {"time": ("time", [3, 9], VALID), "start": ("time", [0, 6], START), "period": ("", 3, LEAD)}),
        ("step", {"time": ("", 1, HOURS), "step": ("step", [2, 8], {"units": "hours"})}),
        ("step", {"time": ("", 0, START), "step": ("step", [0, 0], LEAD), "valid_time": ("step", [3, 9], HOURS)}),
        ("record", {"record": ("record", [1, 2], {}), "t_obs": ("record", [3, 9], HOURS)}),
        ("time", {"time": ("time", [4, 10], {"units": "hours since 2000-01-01 00:00:00 +100"})}),
    ]
    for index, (axis, coordinates) in enumerate(forms):
        variables = {**coordinates, "TMQ": (f"{axis} lat lon", TMQ[:2], {"coordinates": " ".join(coordinates)})}
        got = read(write_netcdf("a.nc", variables), channels="TMQ")
        assert got.times == stamps(3, 9), (index, got.times)
        same(np.array(got.fields)[:, 0], TMQ[:2])
    scalar = {"t_obs": ("", 3, HOURS), "TMQ": ("lat lon", TMQ[0], {"coordinates": "t_obs"})}
    assert read(write_netcdf("a.nc", scalar)).times == stamps(3)
    scalar["t_obs"] = ("", 3, {**HOURS, "month_lengths": [34, 31, 32, 30, 29, 27, 28, 28, 28, 32, 32, 34]})
    refused(write_netcdf("a.nc", scalar), "month_lengths")


def test_random_forecasts():
    """Each valid time once, from the latest start, whatever the order of the axes and the chunks."""
    random = np.random.RandomState(0)
    for case in range(16):
        starts, leads = (6 * np.sort(random.choice(6, random.randint(1, 5), False)) for _ in range(2))
        values, valid = field(case, (len(starts), len(leads), 7, 12)), starts[:, None] + leads
        order = random.permutation(4)
        axes, stored = " ".join(np.array(["time", "step", "lat", "lon"])[order]), values.transpose(order)
        variables = {
            "time": ("time", starts, START),
            "step": ("step", leads, LEAD),
            "TMQ": (axes, stored, {}),
            "LABELS": (axes, stored.astype("u1") % 3, {}),
        }
        if case % 2:
            variables["valid_time"] = ("step time", valid.T, VALID) if case % 4 == 1 else ("time step", valid, VALID)
        storage = {"zlib": True, "chunksizes": [1 + random.randint(size) for size in stored.shape]} if case % 3 else {}
        freshest = dict(sorted(dict(zip(valid.ravel(), values.reshape(-1, 7, 12))).items()))
        got = read(write_netcdf("a.nc", variables, **storage), channels="TMQ", labels=True)
        assert got.times == stamps(*freshest) == read("a.nc").times, case
        same(np.array(got.fields)[:, 0], list(freshest.values()))
        same(got.labels, np.array(list(freshest.values())).astype("u1") % 3)
        assert ("overlap" in got.matches) == (len(freshest) < valid.size)


def test_era5_with_two_versions():
    expected = TMQ.copy()
    expected[:, :2] = np.nan
    values = np.full((6, 2, 7, 12), np.nan, "f4")
    values[:4, 0], values[4:, 1], values[3, 1] = expected[:4], expected[4:], expected[3] + 1
    variables = {"time": ("time", range(6), HOURS), "expver": ("expver", [1, 5], {})}
    write_netcdf("a.nc", {**variables, "TMQ": ("time expver lat lon", values, {})}, zlib=True, chunksizes=(4, 2, 4, 5))
    for first, rows in (0, 7), (0, 2), (1, 3):
        got = read("a.nc", channels="TMQ", band=f"{first} {rows}")
        same(np.array(got.fields)[:, 0], expected[:, first : first + rows])
    assert data("check", "a.nc", status=1).stdout.count("TMQ has 24 missing values") == 6


def write_steps(path, steps, shift=0):
    variables = {"TMQ": ("time lat lon", TMQ[steps] + shift, {}), "LABELS": ("time lat lon", LABELS[steps], {})}
    write_netcdf(path, {"time": ("time", 6 * np.arange(6)[steps], HOURS), **variables})


def test_a_step_in_two_files_is_used_once():
    write_steps("a/month_1.nc", slice(4))
    write_steps("a/month_2.nc", slice(3, 6))
    text = data("check", "a", status=1, ranks=2).stdout
    assert text == "a/month_2.nc: its step 0, at 2000-01-01T18:00:00, is also in month_1.nc\n", text
    shutil.copy("a/month_1.nc", "a/month_1_copy.nc")
    assert "a/month_1_copy.nc: its step 0" in data("check", "a", status=1).stdout
    for _ in "without an index", "with one":
        got = read("a", channels="TMQ", ranks=2)
        same(np.array(got.fields)[:, 0], TMQ)
        assert got.stderr.count("left out: 5,") == 1, got.stderr
        data("stats", "a", "--output", "stats.h5")
        shutil.move("stats.h5", "a/stats.h5")
    with h5py.File("a/stats.h5") as file:
        close(file["climate/stats"][0, 2], TMQ.mean())
        close(file["climate/class_frequencies"], np.bincount(LABELS.ravel()) / LABELS.size)
    write_steps("whole.nc", slice(6))
    for name in "train", "validation":
        assert read("a", set=name).times == read("whole.nc", set=name).times
    for name in "whole.nc", "a":
        result = run(
            "climseg-events", "--datadir", name, "--output", f"events-{name}", "--min-pixels", 1, "--min-steps", 1
        )
    assert "left out: 5," in result.stderr and "Time steps: 6\n" in result.stdout
    assert Path("events-a/tracks.csv").read_text() == Path("events-whole.nc/tracks.csv").read_text()
    assert "left out: 5," in data("import", "a", "--output", "out").stderr
    same(np.array(read("out", channels="TMQ").fields)[:, 0], TMQ)


def test_members_and_labellers_are_no_repeats():
    for member in 1, 2, 10:
        write_steps(f"a/run_r{member}i1.nc", slice(2), member)
    data("check", "a")
    assert len(read("a").names) == 6 and "Imported 6 samples" in data("import", "a", "--output", "out").stdout


def test_labels_without_times_are_matched_by_name():
    for step, name in enumerate("bca"):
        write_netcdf(f"fields/{name}.nc", {"TMQ": ("lat lon", TMQ[step], {})})
        write_netcdf(f"masks/{name}.mask.nc", {"LABELS": ("lat lon", LABELS[step], {})})
    write_netcdf("fields/d.nc", {"TMQ": ("time lat lon", TMQ[3:], {})})
    write_netcdf("masks/d.mask.nc", {"LABELS": ("time lat lon", LABELS[3:], {})})
    data("import", "fields", "masks", "--output", "out")
    got = read("out", channels="TMQ", labels=True)
    same(np.array(got.fields)[:, 0], TMQ[[2, 0, 1, 3, 4, 5]])
    same(got.labels, LABELS[[2, 0, 1, 3, 4, 5]])
    Path("masks/b.mask.nc").unlink()
    assert "only 5 of the 6 samples have labels" in data("import", "fields", "masks", "--output", "other").stderr


run_tests(globals())

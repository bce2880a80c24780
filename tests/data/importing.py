"""climseg-data import joins by time, regrids, and can be run again."""

import os
import shutil
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from reading import LAT, LON, classes, close, data, expect_error, field, read, run_tests, same, write_hdf5, write_netcdf
from scipy.interpolate import RegularGridInterpolator

VAPOUR, WIND, LABELS, HEIGHT = field(0, (6, 7, 12)), field(1, (5, 2, 7, 12)), classes(0, (6, 7, 12)), field(2)
CHANNELS = "TMQ U850 orog"
IMPORT = "import", "in", "masks", "--channels", *CHANNELS.split()


def write_inputs():
    """Every 12 hours from 1 January; the winds lack the first time, and have their own origin and orientation."""
    for name, steps in ("b", slice(0, 4)), ("a", slice(4, 6)):
        time = ("time", 12.0 * np.arange(6)[steps], {"units": "hours since 2000-01-01"})
        write_netcdf(f"in/prw-{name}.nc", {"time": time, "prw": ("time lat lon", VAPOUR[steps], {})})
        write_netcdf(
            f"masks/{name}.mask.nc", {"time": time, "LABELS": ("time lat lon", LABELS[steps], {"source": "a rule"})}
        )
    write_netcdf(
        "in/ua.nc",
        {
            "time": ("time", 1.5 + np.arange(5) / 2, {"units": "days since 1999-12-31"}),
            "plev": ("plev", [50000, 85000], {"units": "Pa"}),
            "ua": ("time plev lat lon", WIND[:, :, ::-1], {}),
        },
        lat=LAT[::-1],
    )
    write_netcdf("in/orog.nc", {"orog": ("lat lon", HEIGHT, {})})
    return np.stack([VAPOUR[1:], WIND[:, 1], [HEIGHT] * 5], 1)


def test_join_and_rerun():
    expected = write_inputs()
    result = data(*IMPORT, "--output", "out", ranks=2)
    assert "'2000-01-01T00:00:00', lacks U850" in result.stderr
    got = read("out", channels=CHANNELS, labels=True)
    same(got.fields, expected)
    same(got.labels, LABELS[1:])
    assert got.names[0] == "data-2000-01-01-04-1.h5" and got.times[-1] == "2000-01-03T12:00:00"
    assert "Labels made by: a rule" in data("info", "out").stdout

    os.rename(f"out/{got.names[2]}", f"out/.{got.names[2]}.partial")
    assert "4 already there" in data(*IMPORT, "--output", "out").stdout
    assert sorted(os.listdir("out")) == got.names
    os.utime("in/prw-a.nc", (0, 0))
    assert "3 already there" in data(*IMPORT, "--output", "out").stdout


def test_new_labels_of_a_pair_are_a_change():
    name = "2000-01-01-00-1.h5"
    write_hdf5(f"in/data-{name}", data=field(0, (7, 12, 16)))
    write_hdf5(f"in/labels-{name}", labels=LABELS[0])
    data("stats", "in")
    data("import", "in", "--output", "out")
    write_hdf5(f"in/labels-{name}", labels=LABELS[1])
    later = os.stat("in/stats.h5").st_mtime + 10
    os.utime(f"in/labels-{name}", (later, later))
    data("import", "in", "--output", "out")
    same(read("out", labels=True).labels, LABELS[1:2])


def test_merged_with_idle_ranks_and_dates():
    expected = write_inputs()
    options = "--output", "out", "--merged", "--dtype", "float16", "--start", "2000-01-02", "--end", "2000-01-02"
    data(*IMPORT, *options, ranks=3)
    with h5py.File("out/merged.h5") as file:
        assert file["climate/data"].dtype == "f2"
        same(file["climate/data"], expected[1:3])
        same(file["climate/labels"], LABELS[2:4])
    assert read("out").times == ["2000-01-02T00:00:00", "2000-01-02T12:00:00"]
    assert "2 already there" in data(*IMPORT, *options).stdout


def test_regridding():
    write_inputs()
    data("import", "in/prw-a.nc", "masks/a.mask.nc", "--output", "out", "--grid", 10, 17)
    got = read("out", channels="TMQ", labels=True)
    points = tuple(np.meshgrid(got.lat, got.lon, indexing="ij"))
    for actual, plane, method in (got.fields[0][0], VAPOUR[4], "linear"), (got.labels[0], LABELS[4], "nearest"):
        periodic = np.hstack([plane, plane[:, :1]]).astype("f8")
        close(actual, RegularGridInterpolator((LAT, np.append(LON, 360)), periodic, method)(points))


def test_regional_grid_and_calendar_are_kept():
    time = ("time", [29 * 24 + 1.0], {"units": "hours since 2000-02-01", "calendar": "360_day"})
    write_netcdf("a.nc", {"time": time, "tas": ("time lat lon", VAPOUR[:1], {})}, lat=LAT / 9, lon=LON / 10 - 20)
    data("import", "a.nc", "--output", "out")
    got = read("out", channels="TREFHT")
    assert got.times == ["2000-02-30T01:00:00"] and not got.wraps
    close(got.lon, LON / 10 - 20)


def test_the_manuals_era5_example():
    data("synth", "scenes", "--layout", "netcdf", "--samples", 1, "--grid", 91, 180, "--start", "2018-10-31T21:00")
    scene = read("scenes", channels="TMQ PSL U850 V850", labels=True)
    grid = {"lat": scene.lat[::-1], "lon": scene.lon}
    time = {"valid_time": ("valid_time", [1541019600], {"units": "seconds since 1970-01-01"})}
    vapour, pressure, east, north = scene.fields[0][:, None, ::-1]
    single, upper = "valid_time lat lon", "valid_time pressure_level lat lon"
    write_netcdf("era5/single.nc", {**time, "tcwv": (single, vapour, {}), "msl": (single, pressure, {})}, **grid)
    level = {"pressure_level": ("pressure_level", [850.0], {"units": "hPa"})}
    write_netcdf("era5/upper.nc", {**time, **level, "u": (upper, [east], {}), "v": (upper, [north], {})}, **grid)
    dates = "--start", "2018-06", "--end", "2018-10"
    data("import", "era5", "--channels", "TMQ", "U850", "V850", "PSL", *dates, "--output", "fields")
    data("label", "fields", "--output", "masks")
    data("import", "fields", "masks", "--output", "samples")
    got = read("samples", channels="TMQ PSL U850 V850", labels=True)
    same(got.fields, scene.fields)
    cyclones = got.labels[0] == 1
    assert cyclones.sum() > 30 and (scene.labels[0][cyclones] == 1).mean() > 0.8


def test_says_what_it_leaves_out_or_empty():
    write_inputs()
    warnings = data("import", "in", "masks", "--channels", "TMQ", "--start", "2000-01-02", "--output", "out").stderr
    assert "left out: 5 of the 12 time steps in in," in warnings and "the first is orog.nc (without a time)" in warnings
    assert len(warnings.splitlines()) == 1
    assert data("import", "in/prw-a.nc", "masks/a.mask.nc", "--output", "all").stderr == ""
    warnings = data("import", "in/prw-a.nc", "masks", "--output", "some").stderr
    assert "left out: 4 of the 6 time steps in masks," in warnings and "b.mask.nc[0] (2000-01-01T00:00:00)" in warnings
    os.rename("masks/a.mask.nc", "in/prw-a.mask.nc")
    assert "left out: the masks among the fields" in data("import", "in/prw-a.nc", "--output", "bare").stderr

    variables = {"prw": ("lat lon", VAPOUR[0], {}), "LABELS": ("lat lon", LABELS[0], {})}
    write_netcdf("region.nc", variables, lat=LAT / 2, lon=LON / 2)
    warnings = data("import", "region.nc", "--grid", 10, 16, "--output", "globe", ranks=2).stderr
    got = read("globe", channels="TMQ", labels=True)
    assert f"{100 * np.isnan(got.fields[0]).mean():.3g}% of TMQ" in warnings and "left empty" in warnings
    assert f"{100 * (got.labels[0] == 255).mean():.3g}% of the labels" in warnings


def test_refusals_leave_nothing():
    write_inputs()
    Path("link").symlink_to("in")
    expect_error(data(*IMPORT, "--output", "link", status=2), "--output", "input")
    expect_error(
        data("import", "in", "--channels", "PSL", "--output", "out", status=1, ranks=2), "no input has the channel PSL"
    )
    expect_error(data(*IMPORT, "--start", "2001", "--output", "out", status=1), "no sample lies between")
    os.mkdir("other")
    shutil.copy("in/ua.nc", "other")
    with netCDF4.Dataset("other/ua.nc", "a") as other:
        other["ua"][0] = 0
    result = data("import", "in", "other", "--channels", "TMQ", "U850", "--output", "out", status=1)
    expect_error(result, "both .*in/ua.nc and .*other/ua.nc")
    write_netcdf(
        "masks/a.mask.nc",
        {"time": ("time", [2.5], {"units": "days since 2000-01-01"}), "LABELS": ("time lat lon", LABELS[:1] + 9, {})},
    )
    expect_error(data(*IMPORT, "--output", "out", "--merged", status=1, ranks=2), "a.mask.nc", "outside the classes")
    assert os.listdir("out") == []


run_tests(globals())

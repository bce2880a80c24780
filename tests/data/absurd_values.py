"""A value that no weather has is caught in whichever sample it lies, by every program that reads fields."""

import h5py
import numpy as np
from reading import classes, close, data, expect_error, field, read, refused, run, run_tests, write_hdf5, write_netcdf

NETWORK = "--backend cpu --stem 2 --growth 2 --blocks 1 --images 0 --epochs 1 --channels TMQ PSL"


def write(path, value=1e5, units="Pa"):
    pressure = field(1, (6, 7, 12)) + 1e5
    pressure[4, 3, 5] = value
    variables = {
        "time": ("time", 6 * np.arange(6), {"units": "hours since 2000-01-01"}),
        "TMQ": ("time lat lon", field(0, (6, 7, 12)), {"units": "kg/m2"}),
        "PSL": ("time lat lon", pressure, {"units": units}),
        "LABELS": ("time lat lon", classes(0, (6, 7, 12)), {}),
    }
    return write_netcdf(path, variables)


def test_every_program():
    data("stats", write("good/x.nc"))
    write("bad/x.nc", 1e36)
    run(*f"climseg-train {NETWORK} --datadir-train good --output run".split())
    for command in [
        f"climseg-train {NETWORK} --datadir-train bad --output a",
        f"climseg-train {NETWORK} --datadir-train bad --stats good/stats.h5 --output b",
        f"climseg-train {NETWORK} --datadir-train good --datadir-validation bad --output c",
        "climseg-eval --backend cpu --model run/model.h5 --datadir bad",
        "climseg-predict --backend cpu --model run/model.h5 --datadir bad --output d",
        "climseg-events --datadir bad --min-pixels 1 --maximum PSL --output e",
        "climseg-data stats bad",
        "climseg-data import bad --output f",
        "climseg-data label bad --output g",
    ]:
        expect_error(run(*command.split(), status=1, ranks=2), r"bad/x.nc\[4\]: PSL has the absurd value 1e\+36")


def test_what_is_absurd_and_what_only_unlikely():
    refused(write("a.nc", -1e6), "PSL has the absurd value -1e", channels="TMQ PSL")
    refused(write("a.nc", 1e15, "furlongs"), "PSL has the absurd value 1e", channels="PSL")
    assert not read(write("a.nc", 1e9, "furlongs"), channels="PSL").stderr
    warning = read(write("a.nc", -9999), channels="PSL", passes=2, threads=2).stderr
    assert warning.count("a.nc[4]: PSL has the value -9999 Pa") == 1, warning


def test_any_place_in_a_large_sample():
    """Streaming stores have a loop of their own, and so have the ends of a row."""
    values, random = field(0, (1, 1030, 1021)), np.random.RandomState(0)
    values[0, ::3, ::5] = 1e30
    with h5py.File(write_hdf5("a.h5", data=values), "a") as file:
        file["climate/data"].attrs["_FillValue"] = np.float32(1e30)
    read("a.h5", channels="0")
    for column in 0, 1020, *random.randint(0, 1021, 4):
        row, sign = random.randint(1030), random.choice([-1, 1])
        with h5py.File("a.h5", "a") as file:
            file["climate/data"][0] = values[0]
            file["climate/data"][0, row, column] = sign * 1e20
        refused("a.h5", "TMQ has the absurd value", channels="0")


def test_statistics_that_hold_a_fill_value():
    values = field(0, (1, 7, 12))
    for fill in 1e36, -9999:
        values[0, 0, 0] = fill
        stats = [[values.min(), values.max()]]
        with h5py.File(write_hdf5("a/a.h5", data=values, stats=stats), "a") as file:
            file["climate/data"].attrs["_FillValue"] = np.float32(fill)
        close(np.ptp(read("a", channels="0", normalize=True).fields[0][0, 1:]), 1, 0.05)
    write_hdf5("a/stats.h5", stats=[[0, 1e36]])
    refused("a", "stats.h5: it gives TMQ .* the maximum 1e", channels="0", normalize=True)


run_tests(globals())

"""climseg-data label finds what its rules describe, and nothing that breaks one of them."""

import netCDF4
import numpy as np
from reading import data, expect_error, run_tests, same, write_netcdf

LAT, LON = np.arange(90, -90.5, -1.0), np.arange(-180, 180, 1.0)
Y, X = np.meshgrid(LAT, LON, indexing="ij")


def box(south, north, west, east):
    return (Y >= south) & (Y <= north) & ((X - west) % 360 <= east - west)


def label(fields, *options):
    write_netcdf(
        "in/a.nc", {name: ("lat lon", values.astype("f4"), {}) for name, values in fields.items()}, lat=LAT, lon=LON
    )
    result = data("label", "in", "--output", "out", "--list", *options)
    with netCDF4.Dataset("out/a.mask.nc") as file:
        assert "threshold rules" in file.label_source and "--tmq-threshold" in file.label_thresholds
        return file["LABELS"][0], result.stdout


def test_rivers():
    # Each half of the river that crosses 0 east would be too short alone.
    river, short, wide, tropical = (
        box(44, 47, -14, 14),
        box(-47, -45, 50, 60),
        box(-55, -40, 100, 150),
        box(3, 6, 60, 120),
    )
    vapour = 5 + 30 * (river | short | wide | tropical)
    same(label({"IWV": vapour})[0], 2 * river)
    same(label({"IWV": vapour}, "--tmq-width", 2500, "--tmq-length", 500)[0], 2 * (river | short | wide))
    round_blob = box(-35, -12, -120, -95)
    transport = 300.0 * (tropical | short | round_blob)
    same(label({"IWV": vapour, "IVT": transport}, "--ivt-threshold", 250)[0], 2 * tropical)
    same(label({"uIVT": 0.7 * transport, "vIVT": 0.7 * transport}, "--ivt-aspect", 2)[0], 2 * tropical)
    same(label({"IWV": vapour, "IVT": transport}, "--river-rule", "tmq")[0], 2 * river)


def test_cyclones():
    fields = {"PSL": 101000 + 0 * X, "U850": 0 * X, "V850": 0 * X, "TMQ": 10 + 0 * X, "T500": 260 + 0 * X}

    def add(lat, lon, depth=2000, spin=1, moisture=60, warmth=0, size=2.5):
        east, north = ((X - lon + 180) % 360 - 180) * np.cos(np.radians(lat)), Y - lat
        shape = np.exp(-(east**2 + north**2) / 2.5**2)
        fields["PSL"] -= depth * np.exp(-(east**2 + north**2) / size**2)
        fields["U850"] -= 30 * spin * np.sign(lat) * north * shape
        fields["V850"] += 30 * spin * np.sign(lat) * east * shape
        fields["TMQ"] += moisture * shape
        fields["T500"] += warmth * shape

    add(15, 0), add(-18, 100), add(25, -60, moisture=0, warmth=4)
    add(15, 40, spin=-1), add(15, 80, spin=0.2), add(15, 120, moisture=0), add(60, 160), add(-15, -40, depth=150)
    add(-15, -120, depth=400, size=12)
    labels, text = label(fields)
    found = [line.split("cyclone at ")[1].split(",")[0] for line in text.splitlines() if "cyclone at" in line]
    assert found == ["-18.00 N 100.00 E", "15.00 N 0.00 E", "25.00 N 300.00 E"], found
    assert (labels[box(13, 17, -2, 2)] == 1).all() and not (labels[box(10, 20, 6, 170)] == 1).any()


def test_refusals():
    write_netcdf("in/a.nc", {"t2m": ("lat lon", X, {})}, lat=LAT, lon=LON)
    expect_error(data("label", "in", "--output", "out", status=1, ranks=2), "TMQ or IVT", "t2m")
    expect_error(data("label", "in", "--output", "in", status=2), "--output")


run_tests(globals())

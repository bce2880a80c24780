"""The same sample gives the same result in whatever form NetCDF holds it."""

from pathlib import Path

import cftime
import numpy as np
from reading import LAT, LON, classes, close, field, read, run_tests, same, write_netcdf

TMQ, LABELS = field(), classes()


def write(name, turn=lambda plane: plane, axes="lat lon", extra=None, **options):
    variables = {"TMQ": (axes, turn(TMQ), {}), "LABELS": (axes, turn(LABELS.astype("i1")), {}), **(extra or {})}
    write_netcdf(f"forms/{name}", variables, **options)


def expect_all_equal(count):
    for first, rows in (0, 7), (1, 3):
        got = read("forms", channels="TMQ", labels=True, band=f"{first} {rows}", threads=2)
        assert len(got.names) == count, got.names
        for name, fields, labels in zip(got.names, got.fields, got.labels):
            print(" ", name)
            same(fields[0], TMQ[first : first + rows])
            same(labels, LABELS[first : first + rows])
        close(got.lat, LAT)
        close(got.lon, LON)


def test_orientations():
    for index, storage in enumerate([{}, {"zlib": True, "chunksizes": (3, 5)}, {"format": "NETCDF3_CLASSIC"}]):
        write(
            f"{index}-all.nc",
            lambda p: np.roll(p, 6, 1)[::-1, ::-1].T,
            "lon lat",
            lat=LAT[::-1],
            lon=(LON - 180)[::-1],
            **storage,
        )
        write(f"{index}-north.nc", lambda p: p[::-1], lat=LAT[::-1], **storage)
        write(f"{index}-180.nc", lambda p: np.roll(p, 6, 1), lon=LON - 180, **storage)
        write(f"{index}-jump.nc", lambda p: np.roll(p, 3, 1), lon=np.roll(LON, 3), **storage)
        write(f"{index}-west.nc", lambda p: p[:, ::-1], lon=LON[::-1], **storage)
        write(f"{index}-repeat.nc", lambda p: np.hstack([p, p[:, :1]]), lon=np.append(LON, 360), **storage)
        write(
            f"{index}-repeat-180.nc",
            lambda p: np.hstack([p[:, 6:], p[:, :7]]),
            lon=np.append(LON, 360) - 180,
            **storage,
        )
        write(f"{index}-swapped.nc", np.transpose, "lon lat", **storage)
    expect_all_equal(24)


def test_random_regions_in_any_order():
    """Also a basin across the seam whose longitudes were sorted, and coordinates that are rounded or in radians."""
    random = np.random.RandomState(0)
    for case in range(30):
        step = random.choice([0.28125, 2.5, 25])
        lon, seam = step * (np.arange(12) - random.randint(-2, 14)), random.choice([0, 180])
        stored = np.round((lon + seam) % 360, 2)
        stored = stored if seam == 0 else (stored + 180) % 360 - 180
        order = (np.argsort(stored) if case % 3 else np.arange(12))[:: random.choice([-1, 1])]
        extra = {"lon": ("lon", np.radians(stored[order]), {"units": "radians"})} if case % 5 == 0 else None
        write("a.nc", lambda plane, order=order: plane[:, order], extra=extra, lon=stored[order], chunksizes=(3, 5))
        got = read("forms", channels="TMQ", labels=True)
        same(got.fields[0][0], TMQ)
        same(got.labels[0], LABELS)
        assert not got.wraps and abs((got.lon - lon - seam + 180) % 360 - 180).max() < 0.006, (case, got.lon)
        assert (np.diff(got.lon) > 0).all()


def test_number_types_and_packing():
    def store(name, values, **attributes):
        write(name, extra={"TMQ": ("lat lon", values, attributes)})

    store("packed.nc", ((TMQ - 10) * 4).astype("i2"), scale_factor=0.25, add_offset=10.0, _FillValue=-32767)
    store("negative.nc", (TMQ * -4).astype("i2"), scale_factor=np.float32(-0.25))
    store(
        "unsigned.nc",
        (TMQ * 512 + 20000).astype("u2").view("i2"),
        scale_factor=1 / 512,
        add_offset=-20000 / 512,
        _Unsigned="true",
    )
    store("double.nc", TMQ.astype("f8"))
    store("big.nc", TMQ.astype(">f4"))
    store("big-double.nc", TMQ.astype(">f8"))
    store("centimetres.nc", (TMQ * 40).astype("i4"), scale_factor=1 / 400, units="cm")
    for kind in "u1", "i2", ">i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8":
        write(f"labels-as-{kind}.nc", extra={"LABELS": ("lat lon", LABELS.astype(kind), {})})
    expect_all_equal(17)


def test_formats_storage_and_names():
    time = {"time": ("time", [0.0], {"units": "days since 2000-01-01"})}
    for kind in "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC":
        write(f"{kind}.nc", format=kind)
        write(f"{kind}-records.nc", lambda p: p[None], "time lat lon", time, format=kind, unlimited=["time"])
        write(f"{kind}-lat-records.nc", format=kind, unlimited=["lat"])
    write("checksum.nc", fletcher32=True, zlib=True, chunksizes=(4, 5))
    write("unshuffled.nc", zlib=True, shuffle=False)
    write("level.nc", lambda p: p[None, None, None], "member time lev lat lon", time)
    write("time-last.nc", lambda p: p[..., None], "lat lon time", time)
    for name in "UPPER.NC", "odd.dat", "bare", "wrong.h5":
        write(name)
    write("bare-axes.nc", extra={"lat": ("lat", LAT, {}), "lon": ("lon", LON, {})}, lat=None, lon=None)
    write(
        "by-units.nc",
        axes="j i",
        lat=None,
        lon=None,
        extra={"phi": ("j", LAT, {"units": "degree_N"}), "i": ("i", LON, {"standard_name": "longitude"})},
    )
    Path("forms/link.nc").symlink_to("odd.dat")
    for stray in "README", "._x.nc", "stats.h5", "notes.txt":
        Path("forms", stray).write_text("not a sample")
    Path("forms/inner.nc").mkdir()
    expect_all_equal(23)


def test_steps_of_classic_records():
    """Records are padded to 4 bytes, unless a file has one record variable."""
    values = (field(1, (3, 3, 5)) * 4).astype("i2")
    grid = {"lat": LAT[:3], "lon": LON[:5], "format": "NETCDF3_CLASSIC", "unlimited": ["time"]}
    write_netcdf("a/lone.nc", {"TMQ": ("time lat lon", values, {})}, **grid)
    write_netcdf("a/two.nc", {"X": ("time lat lon", -values, {}), "TMQ": ("time lat lon", values, {})}, **grid)
    got = read("a", channels="TMQ")
    same(np.array(got.fields)[:, 0], np.concatenate([values, values]))
    assert got.names[4] == "two.nc[1]" and not got.wraps


def test_missing_values():
    holes = np.zeros(TMQ.shape, bool)
    holes[1, 2] = holes[5, 0] = True
    cases = [
        (np.where(holes, -32767, TMQ * 4).astype("i2"), {"scale_factor": 0.25, "_FillValue": -32767}),
        (np.where(holes, -99, TMQ * 4).astype("i2"), {"scale_factor": 0.25, "missing_value": -99.0}),
        (np.where(holes, 1e20, TMQ).astype("f4"), {"missing_value": np.float64(1e20)}),
        (np.where(holes, -2, TMQ).astype("f4"), {"missing_value": np.float32([-1, -2])}),
        (np.where(holes, np.inf, TMQ).astype("f4"), {}),
        (np.where(holes, np.nan, TMQ).astype("f8"), {}),
        (np.where(holes, 9.969209968386869e36, TMQ).astype("f4"), {}),
    ]
    marks = [(-1, "i1", {}), (255, "u1", {}), (255, "i8", {}), (-9, "i2", {"_FillValue": -9}), (np.nan, "f4", {})]
    for index, (values, attributes) in enumerate(cases):
        mark, kind, label_attributes = marks[index % len(marks)]
        labels = np.where(holes, mark, LABELS.astype("i8")).astype(kind)
        write(
            f"{index}.nc",
            extra={"TMQ": ("lat lon", values, attributes), "LABELS": ("lat lon", labels, label_attributes)},
        )
    expected = np.where(holes, np.nan, TMQ)
    got = read("forms", channels="TMQ", labels=True)
    same(got.fields, [[expected]] * len(cases))
    same(got.labels, [np.where(holes, 255, LABELS)] * len(cases))
    got = read("forms", channels="TMQ", normalize=True, ranks=2)
    low, high = np.nanmin(expected), np.nanmax(expected)
    close(got.fields[0][0], np.nan_to_num((expected - low) / (high - low)))
    assert got.stderr.count("missing or non-finite") == 1, got.stderr


def test_times():
    def dated(name, dimensions, value, **attributes):
        write(name, extra={"time": (dimensions, value, attributes)})

    dated("a.nc", "", np.int32(837420), units="hours since 1900-01-01", calendar="Gregorian")
    dated("b.nc", "time", np.array(["data-2011-06-03-02-1.nc"], object))
    dated("c.nc", "time chars", np.array([list("2001-02-03_04:05:06")], "S1"))
    write("d.nc")
    write("data-1996-01-02-03-1.nc")
    dated("e.nc", "time", [20000229.25], units="day as %Y%m%d.%f")
    expected = [
        "1995-07-14T12:00:00",
        "2011-06-03T06:00:00",
        "2001-02-03T04:05:06",
        "",
        "1996-01-02T09:00:00",
        "2000-02-29T06:00:00",
    ]
    random = np.random.RandomState(0)
    for index, calendar in enumerate(["standard", "proleptic_gregorian", "julian", "noleap", "366_day", "360_day"]):
        values, units = random.randint(0, 2500 * 365 * 24, 40).astype("f8"), "hours since 1-1-1 00:00:0.0"
        write_netcdf(
            f"forms/f{index}.nc",
            {"time": ("time", values, {"units": units, "calendar": calendar}), "TMQ": ("time lat lon", [TMQ] * 40, {})},
        )
        expected += [date.isoformat() for date in cftime.num2date(values, "hours since 0001-01-01", calendar)]
    assert read("forms", channels="TMQ").times == expected


def test_names_levels_and_units():
    wind, level = field(2, (3, 7, 12)), "level lat lon"
    write_netcdf(
        "era5.nc",
        {
            "level": ("level", [200, 500, 850], {"units": "millibars"}),
            "tcwv": ("lat lon", TMQ, {"units": "kg m**-2"}),
            "msl": ("lat lon", TMQ + 1000, {"units": "hPa"}),
            "t2m": ("lat lon", TMQ, {"units": "degC"}),
            "rain": ("lat lon", TMQ, {"units": "mm/day", "standard_name": "lwe_precipitation_rate"}),
            "u": (level, wind, {"units": "m s**-1"}),
            "z": (level, wind, {"units": "m**2 s**-2"}),
        },
    )
    got = read("era5.nc", channels="0 psl TREFHT PRECT U850 u@500 Z200 latitude")
    expected = [
        TMQ,
        (TMQ + 1000) * 100,
        TMQ + 273.15,
        TMQ / 864e5,
        wind[2],
        wind[1],
        wind[0] / 9.80665,
        LAT[:, None] + 0 * TMQ,
    ]
    for actual, wanted in zip(got.fields[0], expected):
        close(actual, wanted)
    assert "TMQ = tcwv\nPSL = msl, converted from hPa to Pa\n" in got.matches, got.matches

    write_netcdf(
        "cmip.nc",
        {
            "plev": ("plev", [100000.0, 85000, 50000], {"units": "Pa"}),
            "ua": ("plev lat lon", wind, {}),
            "p": ("", 850.0, {"units": "hPa"}),
            "va": ("lat lon", TMQ, {"coordinates": "p"}),
            "H1000": ("lat lon", wind[0], {}),
            "pr": ("lat lon", TMQ * 1000, {"units": "kg m-2 s-1"}),
        },
    )
    close(read("cmip.nc", channels="U850 V850 Z1000 PRECT").fields[0], [wind[1], TMQ, wind[0], TMQ])


def test_label_sets_and_timeless_labels():
    sets, steps = classes(1, (2, 3, 7, 12)), {"TMQ": ("time lat lon", [TMQ, TMQ], {})}
    write_netcdf("sets.nc", {**steps, "LABELS": ("time expert lat lon", sets, {})})
    same(read("sets.nc", channels="TMQ", labels=True, label_id=2).labels, sets[:, 2])
    write_netcdf("timeless.nc", {**steps, "labels": ("lat lon", LABELS, {})})
    same(read("timeless.nc", labels=True).labels, [LABELS, LABELS])


run_tests(globals())

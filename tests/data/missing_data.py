"""Every way of marking a value as missing is seen in fields, labels and times, and holes are filled."""

import h5py
import netCDF4
import numpy as np
from reading import LAT, LON, classes, close, field, read, refused, run_tests, same, write_hdf5, write_netcdf
from scipy import ndimage

TMQ, LABELS = field(), classes()
HOLES = field(1) < 12
KINDS = "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"


def test_default_fills_of_every_type():
    forms = [("NETCDF4", kind) for kind in KINDS] + [("NETCDF3_CLASSIC", kind) for kind in ("i1", "i2", "i4", "f8")]
    for form, kind in forms:
        with netCDF4.Dataset(write_netcdf(f"a/{form}-{kind}.nc", {}, form), "a") as file:
            for name in "TMQ", "LABELS":
                file.createVariable(name, kind, ("lat", "lon"))[:3] = LABELS[:3]
    written = np.arange(7)[:, None] < 3
    got = read("a", channels="TMQ", labels=True)
    same(got.fields, [[np.where(written, LABELS, np.nan)]] * len(forms))
    same(got.labels, [np.where(written, LABELS, 255)] * len(forms))


def test_random_attributes_against_the_netcdf4_module():
    random, expected = np.random.RandomState(0), []
    for case in range(120):
        kind = KINDS[random.randint(len(KINDS))]
        values = random.randint(0, 100, TMQ.shape).astype(kind)
        values[0, 0] = netCDF4.default_fillvals[kind]
        low, high, *marks = np.array([random.randint(30), 70 + random.randint(30), *random.randint(0, 100, 3)], kind)
        choices = {
            "_FillValue": values[0, 0] if random.rand() < 0.5 else marks[0],
            "missing_value": np.array(marks[1:]),
            "valid_range": np.array([low + 1, high - 1], kind),
            "valid_min": low,
            "valid_max": high,
            "scale_factor": -0.5,
            "add_offset": 60.0,
        }
        attributes = {name: value for name, value in choices.items() if random.rand() < 0.4}
        values[0, 0] = attributes.get("_FillValue", values[0, 0])
        with netCDF4.Dataset(write_netcdf(f"a/{case:03}.nc", {"x": ("lat lon", values, attributes)})) as file:
            expected.append([file["x"][:].astype("f8").filled(np.nan)])
    same(read("a", channels="x").fields, expected)


def test_valid_ranges():
    packed, outside = np.where(HOLES, 3000, TMQ * 4).astype("i2"), np.where(HOLES, -999, TMQ).astype("f4")
    cases = [
        (outside, {"valid_range": np.float32([0, 200])}),
        (packed, {"scale_factor": 0.25, "valid_range": np.int16([0, 256])}),
        (packed, {"scale_factor": 0.25, "valid_range": np.float32([0, 64])}),  # unpacked, as NCEP's are
        (-packed, {"scale_factor": -0.25, "valid_max": 64.0}),
        (
            np.where(HOLES, -2, packed).astype("i2"),
            {"scale_factor": 0.25, "_Unsigned": "true", "valid_max": np.int16(-3)},
        ),
    ]
    labels = ("lat lon", np.where(HOLES, 2, LABELS % 2).astype("u1"), {"valid_range": np.uint8([0, 1])})
    for index, (values, attributes) in enumerate(cases):
        write_netcdf(f"a/{index}.nc", {"TMQ": ("lat lon", values, attributes), "LABELS": labels})
        with h5py.File(write_hdf5(f"a/{index}.h5", data=[values], labels=labels[1]), "a") as file:
            file["climate/data"].attrs.update(attributes)
            file["climate/labels"].attrs.update(labels[2])
    got = read("a", channels="TMQ", labels=True)
    same(got.fields, [[np.where(HOLES, np.nan, TMQ)]] * 10)
    same(got.labels, [np.where(HOLES, 255, LABELS % 2)] * 10)
    refused(write_netcdf("b.nc", {"TMQ": ("lat lon", TMQ, {"valid_range": [9.0, 1]})}), "TMQ is empty", channels="0")

    large = field(2, (1, 1100, 1000))  # for the streaming stores
    with h5py.File(write_hdf5("large.h5", data=large), "a") as file:
        file["climate/data"].attrs["valid_range"] = 1, 60
    same(read("large.h5", channels="0").fields[0], np.where((large < 1) | (large > 60), np.nan, large))


def test_the_fill_property_of_hdf5():
    written = np.arange(7)[:, None] < 4
    for fill, storage in (-99, {}), (-99, {"chunks": True, "compression": "gzip"}), (0, {}):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("climate/data", (1, 7, 12), "f4", fillvalue=fill, **storage)[0, :4] = TMQ[:4]
            file.create_dataset("climate/labels", (7, 12), "i2", fillvalue=fill, **storage)[:4] = LABELS[:4]
        got = read("a.h5", channels="0", labels=True)
        same(got.fields[0][0], np.where(written, TMQ, np.nan if fill else 0))
        same(got.labels[0], np.where(written, LABELS, 255 if fill else 0))
    with h5py.File(write_netcdf("a.nc", {}), "a") as file:
        file.create_dataset("TMQ", (7, 12), "f4", fillvalue=-99)[:4] = TMQ[:4]
        for axis, name in enumerate(["lat", "lon"]):
            file["TMQ"].dims[axis].attach_scale(file[name])
    same(read("a.nc", channels="TMQ").fields[0][0], np.where(written, TMQ, np.nan))


def test_missing_times():
    units = {"units": "seconds since 2000-01-01"}
    cases = [(np.array([0, netCDF4.default_fillvals[kind]], kind), {}) for kind in ("i2", "i4", "u4", "f4")]
    cases += [([0, -9], {name: -9}) for name in ("_FillValue", "missing_value")] + [([0, -9], {"valid_min": 0})]
    cases += [([0, -9], {"_FillValue": -9, "scale_factor": 2.0})]
    for values, attributes in cases:
        variables = {"time": ("time", values, {**units, **attributes}), "TMQ": ("time lat lon", [TMQ, TMQ], {})}
        refused(write_netcdf("a.nc", variables), "the time of step 1 is missing")
    with h5py.File(write_hdf5("a.h5", data=[[TMQ], [TMQ]]), "a") as file:
        file.create_dataset("climate/time", (2,), "f8", fillvalue=-9)[0] = 0
        file["climate/time"].attrs.update(units)
    refused("a.h5", "/climate/time")


def filled(plane, wraps):
    """Ring by ring, each point the mean of its known neighbours."""
    plane, cross = plane.astype("f8"), np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0.0]])
    while np.isnan(plane).any():
        padded = np.pad(plane, ((0, 0), (1, 1)), **({"mode": "wrap"} if wraps else {"constant_values": np.nan}))
        sums, counts = (
            ndimage.convolve(part, cross, mode="constant")[:, 1:-1]
            for part in (np.nan_to_num(padded), 1.0 * ~np.isnan(padded))
        )
        plane = np.where(np.isnan(plane) & (counts > 0), sums / np.maximum(counts, 1), plane)
    return plane


def test_filling():
    values = field(3, (9, 7, 12))
    for step in range(1, 9):
        values[step][field(step) < 7.5 * step] = np.nan
    values[4, :3] = np.nan  # a band without any valid value
    low, high = np.nanmin(values), np.nanmax(values)
    for wraps in True, False:
        variables = {"U850": ("time lat lon", values, {}), "TMQ": ("time lat lon", [TMQ] * 9, {})}
        write_netcdf("a.nc", variables, lat=LAT, lon=LON if wraps else LON / 4)
        expected = np.array([filled(plane, wraps) for plane in values])
        close(np.array(read("a.nc", channels="TMQ U850", missing="nearest").fields)[:, 1], expected)
        whole = read("a.nc", channels="TMQ U850", missing="nearest", normalize=True)
        close(np.array(whole.fields)[:, 1], (expected - low) / (high - low))
        assert whole.stderr.count("filled from the values around them") == 1, whole.stderr
        for how in {"threads": 3}, {"cache": True}:
            band = read("a.nc", channels="TMQ U850", missing="nearest", normalize=True, band="1 2", **how)
            same(band.fields, np.array(whole.fields)[:, :, 1:3])
    values[2] = np.nan
    write_netcdf("a.nc", {"U850": ("time lat lon", values, {})})
    refused("a.nc", r"a.nc\[2\]: U850 is missing everywhere", "--missing min", channels="U850", missing="nearest")


run_tests(globals())

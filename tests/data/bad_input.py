"""Bad input gets one message with the file, the cause and the remedy, and ends every rank."""

import os
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from reading import LAT, LON, classes, field, read, refused, run_tests, write_hdf5, write_netcdf

DATA, LABELS = field(0, (16, 7, 12)), classes()
TMQ = {"TMQ": ("lat lon", DATA[0], {})}


def cut(path, lost):
    os.truncate(path, os.path.getsize(path) - lost)
    return path


def test_damaged_files():
    refused(cut(write_hdf5("cut.h5", data=DATA), 100), "cut.h5", "cut short", channels="0")
    refused(cut(write_netcdf("cut4.nc", TMQ), 100), "cut4.nc", "cut short", channels="0")
    refused(cut(write_netcdf("cut3.nc", TMQ, "NETCDF3_CLASSIC"), 4), "cut3.nc", "cut short", channels="0")
    records = {"time": ("time", [0.0, 1], {}), "TMQ": ("time lat lon", DATA[:2], {})}
    refused(cut(write_netcdf("records.nc", records, "NETCDF3_64BIT_DATA", ["time"]), 1), "cut short", channels="0")
    Path("empty.h5").touch()
    refused("empty.h5", "empty.h5", "is empty")
    Path("page.nc").write_text("<html>404</html>")
    refused("page.nc", "page.nc", "not an HDF5, NetCDF or GRIB")
    write_hdf5("chunk.h5", {"compression": "gzip", "chunks": DATA.shape}, data=DATA)
    with h5py.File("chunk.h5") as file:
        offset = file["climate/data"].id.get_chunk_info(0).byte_offset
    with open("chunk.h5", "r+b") as file:
        file.seek(offset + 200)
        file.write(b"damage")
    refused("chunk.h5", "chunk.h5", "damaged chunk", channels="0")


def test_wrong_contents():
    refused(write_hdf5("none.h5", other=DATA), "none.h5", "no dataset /climate/data")
    refused(write_hdf5("flat.h5", data=DATA[0]), r"shape \(7, 12\)")
    refused(write_hdf5("shape.h5", data=DATA, labels=LABELS[:5]), r"\(5, 12\) does not match .*\(16, 7, 12\)")
    refused(write_hdf5("bare.h5", data=DATA), "bare.h5", "no labels", labels=True)
    refused(write_hdf5("set.h5", data=DATA, labels=LABELS), "--label-id 1", labels=True, label_id=1)
    refused(write_hdf5("few.h5", data=DATA[:2], channels=[0, 7]), "no channel PRECT", "TMQ, PSL", channels="10")
    refused(write_hdf5("lzf.h5", {"compression": "lzf"}, data=DATA), "lzf", "gzip", channels="0")
    for label in 3, -2, 1.5, 256:
        labels = LABELS.astype("f4")
        labels[6, 11] = label
        refused(write_hdf5("label.h5", data=DATA, labels=labels), f"label {label},", labels=True, count=True)
    refused(write_hdf5("label.h5", data=DATA, labels=LABELS + 1), "label 3,", labels=True)
    write_hdf5("a/a.h5", data=DATA, labels=LABELS)
    write_hdf5("a/stats.h5", minval=[0, 0], maxval=[1, 1])
    refused("a", "stats.h5", "climseg-data stats", channels="0", normalize=True)
    refused("a", "absent.h5", "No such file", channels="0", normalize=True, stats="absent.h5")


def test_folders():
    refused("absent", "absent", "No such file")
    Path("empty/inner").mkdir(parents=True)
    refused("empty", "no HDF5, NetCDF, Zarr or GRIB samples", "not searched", ranks=2)
    for index in range(5):
        write_hdf5(f"a/{index}.h5", data=DATA, labels=LABELS)
    Path("a/9.h5").symlink_to("gone")
    refused("a", "9.h5", "where links lead", ranks=3)
    cut("a/2.h5", 10)
    got = read("a", skip=True, ranks=2)
    assert got.names == got.ranks[1].names == ["0.h5", "1.h5", "3.h5", "4.h5"]
    assert got.stderr.count("skipping") == 2, got.stderr


def test_netcdf_that_needs_a_choice():
    plane, cube = ("lat lon", DATA[0], {"units": "K"}), ("level lat lon", DATA[:2], {})
    write_netcdf(
        "a.nc",
        {
            "tcwv": plane,
            "prw": plane,
            "U10": plane,
            "level": ("level", [500, 700], {"units": "hPa"}),
            "u": cube,
            "q": ("member lat lon", DATA[:2], {}),
            "s": ("lat longitude", DATA[0], {}),
        },
    )
    refused("a.nc", "both tcwv and prw", channels="TMQ")
    refused("a.nc", "no variable matches the channel U850", r"tcwv \[K\], prw .* u@500\|700", channels="U850")
    refused("a.nc", "no variable matches the channel UBOT", channels="UBOT")
    refused("a.nc", "u@850", channels="u")
    refused("a.nc", "2 entries along member", channels="q")
    refused("a.nc", "a file of its own", channels="prw s")
    assert "left in K" in read("a.nc", channels="prw").matches
    refused(write_netcdf("t.nc", {**TMQ, "time": ("", 1, {"units": "days since creation"})}), "days since creation")
    refused(write_netcdf("c.nc", {**TMQ, "time": ("", 1, {"calendar": "lunar"})}), "calendar 'lunar'")


def test_latitudes_that_are_none():
    refused(write_netcdf("a.nc", TMQ, lat=LAT[[0, 2, 1, 3, 4, 5, 6]]), "not in order", channels="TMQ")
    refused(write_netcdf("a.nc", TMQ, lat=LAT * 1000), "not in degrees", channels="TMQ")


def test_coordinates_that_are_not_what_they_seem():
    uneven = [0, 2, 4, 6, 8, 10, 60, 120, 180, 240, 300, 330]
    refused(write_netcdf("a.nc", TMQ, lon=uneven), "a.nc: the longitudes are unevenly spaced, by 2 to 60")
    refused(write_hdf5("a.h5", data=DATA, labels=LABELS, lat=LAT, lon=uneven), "unevenly spaced")
    refused(write_netcdf("a.nc", TMQ, lon=np.r_[0:6, 20:26]), "unevenly spaced")
    refused(write_netcdf("a.nc", TMQ, lat=[-62, -61, -60, 60, 61, 62, 63]), "a gap, from -60 to 60")

    def write(lat, lon, mapping=None):
        variables = {"lat": ("lat", LAT / 3, lat), "lon": ("lon", LON / 9, lon)}
        variables["TMQ"] = ("lat lon", DATA[0], {"grid_mapping": "crs"} if mapping else {})
        return write_netcdf("a.nc", {**variables, "crs": ("", 0, {"grid_mapping_name": mapping or ""})})

    refused(write({"standard_name": "grid_latitude"}, {"standard_name": "grid_longitude"}), "its grid is rotated")
    refused(write({"long_name": "latitude in rotated pole grid"}, {}), "its grid is rotated")
    refused(write({"units": "degrees_north"}, {}, "rotated_latitude_longitude"), "its grid is rotated")
    refused(write({"units": "km"}, {"units": "km"}), "its grid is projected")
    refused(write({}, {}, "lambert_conformal_conic"), "its grid is projected")
    read(write({}, {}, "latitude_longitude"), channels="TMQ")
    read(write({"standard_name": "latitude"}, {}, "rotated_latitude_longitude"), channels="TMQ")


def test_model_levels_are_no_pressures():
    def write(levels, **attributes):
        return write_netcdf("a.nc", {"level": ("level", levels, attributes), "u": ("level lat lon", DATA[:2], {})})

    for levels, attributes in [
        ([100, 137], {}),
        ([100, 200], {"long_name": "model_level_number"}),
        ([100, 850], {"units": "hPa", "standard_name": "atmosphere_hybrid_sigma_pressure_coordinate"}),
        ([100, 850], {"units": "m"}),
    ]:
        refused(write(levels, **attributes), "u@100", "on 2 model levels or heights, not pressures", channels="u@100")
    assert (read(write([100, 850]), channels="u@100").fields[0] == DATA[0]).all()


def test_headers_that_claim_too_much():
    cap = None if "address" in os.environ["CLIMSEG_CFLAGS"] else "-v 2000000"
    for shape in (2, 10**6, 10**6), (2, 60000, 60000), (10**9, 2, 7, 12), (5000, 6000, 6000):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("climate/data", shape, "f4", chunks=(1,) * len(shape))
        refused("a.h5", "claims", "limit", channels="0", limit=cap)
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("lat", 2**31), file.createDimension("lon", 4)
        file.createVariable("lat", "f8", ["lat"], chunksizes=[1])
        file.createVariable("TMQ", "f4", ["lat", "lon"], chunksizes=[1, 1])
    refused("a.nc", "claims", "limit", channels="0", limit=cap)
    Path("b.nc").write_bytes(b"CDF\x01" + bytes(4) + b"\0\0\0\x0a\x7f\xff\xff\xff" + bytes(100))
    refused("b.nc", "header is damaged", limit=cap)
    if cap:
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("climate/data", (2, 30000, 30000), "f4", chunks=(1, 10, 10))
        refused("a.h5", "GiB", "--spatial-partitions", channels="0", limit=cap)


run_tests(globals())

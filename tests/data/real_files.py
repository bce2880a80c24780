"""Files as their makers saved them give what the netCDF4 module reads, and the threshold rules find real storms."""

import re
import sys

import netCDF4
import numpy as np
from reading import close, data, read, run_tests

SHARED = sys.argv[1] + "/data/"


def test_formats():
    cases = [
        ("formats/IWV_IVT_MERRA_20170228_00.nc", "TMQ", "IWV", lambda v: np.roll(v, 288, -1), "2017-02-28T00:00:00"),
        ("formats/era5_1995-07-14T12.nc", "TREFHT", "t2m", lambda v: v[None, ::-1], "1995-07-14T12:00:00"),
        ("formats/eraint_uvz.nc", "Z200", "z", lambda v: np.roll(v[:, 0, ::-1], 240, -1) / 9.80665, ""),
        ("formats/Pstorm.cdf", "p", "p", lambda v: v, ""),
        ("formats/A1B_north_america.nc", "air_temperature", "air_temperature", lambda v: v, "2099-06-01T00:00:00"),
        ("gfs/gfs-2018080506.nc", "UBOT", "U10", lambda v: v[:, ::-1], "2018-08-05T06:00:00"),
    ]
    for path, channel, variable, turn, last_time in cases:
        got = read(SHARED + path, channels=channel)
        with netCDF4.Dataset(SHARED + path) as file:
            close(np.array(got.fields)[:, 0], turn(np.ma.filled(file[variable][...], np.nan)))
        assert got.times[-1] == last_time and not got.stderr


def test_cyclones_of_gfs():
    text = data("label", SHARED + "gfs", "--output", "out", "--list", ranks=2).stdout
    found = re.findall(r"(gfs-\d+).* cyclone at (\S+) N (\S+) E", text)
    assert found == [("gfs-2018080506", "14.00", "225.00"), ("gfs-2018080506", "24.00", "147.00")], text


run_tests(globals())

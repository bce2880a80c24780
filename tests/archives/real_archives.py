"""Real GRIB files and model grids: the values of ecCodes and cdo, and lows where they are."""

import os

import eccodes
import numpy as np
import xarray as xr
from reading import data, read, run_tests, same
from scipy.spatial import cKDTree
from weather import cdo, save_grid_description

DATA = os.environ["SHARED"] + "/data/"


def lowest(got, step=0):
    row, column = np.unravel_index(np.nanargmin(got.fields[step][0]), got.fields[step][0].shape)
    return got.lat[row], got.lon[column], got.fields[step][0][row, column]


def messages(name, **wanted):
    with open(DATA + "grib/" + name, "rb") as file:
        while handle := eccodes.codes_grib_new_from_file(file):
            if all(eccodes.codes_get(handle, key) == value for key, value in wanted.items()):
                yield handle


def test_gfs_in_a_file_a_variable():
    folder = "gfs"
    os.mkdir(folder)
    for name in ("pwat", "prmsl", "wind10"):
        os.symlink(f"{DATA}grib/gfs-2020061500-{name}.grib2", f"{folder}/{name}.grib2")
    got, converted = (read(path, channels="TMQ PSL UBOT VBOT") for path in (folder, DATA + "gfs/gfs-2020061500.nc"))
    assert (np.abs(got.fields[0] - converted.fields[0]).max((1, 2)) <= [0.0251, 0.49, 0.035, 0.035]).all()
    same(got.times, converted.times)
    assert "no problems" in data("check", folder).stdout


def test_levels_of_edition_1():
    got = read(DATA + "grib/pl_regular_ll.grib", channels="U850")
    stored = {}
    for handle in messages("pl_regular_ll.grib", shortName="u", level=850):
        stored[tuple(eccodes.codes_get(handle, "validity" + part) for part in ("Date", "Time"))] = (
            eccodes.codes_get_values(handle)
        )
    same(
        np.array(got.fields)[:, 0, ::-1].reshape(len(stored), -1), np.float32([stored[time] for time in sorted(stored)])
    )


def check_against_cdo(got, *source):
    """On a real field, cdo's own methods differ. Ours must be nearer to its weighted one than its nearest is."""
    theirs = []
    for method in ("dis", "nn"):
        cdo("-f", "nc", f"remap{method},{save_grid_description(got)}", *source, "cdo.nc")
        theirs.append(xr.load_dataset("cdo.nc").to_array().values.squeeze())
    assert np.std(got.fields[0][0] - theirs[0]) < np.std(theirs[1] - theirs[0]), (
        np.std(got.fields[0][0] - theirs[0]),
        np.std(theirs[1] - theirs[0]),
    )


def test_a_reduced_gaussian_grid_against_cdo():
    path = DATA + "grib/reduced_gg.grib"
    check_against_cdo(read(path, channels="UBOT"), path)


def test_a_lambert_grid_has_its_winds_turned():
    name = "fh.0012_tl.press_gr.awp211.grb2"
    got = read(DATA + "grib/" + name, channels="u@500 v@500 gh@500")
    (u,), (v,) = (list(messages(name, shortName=wind, level=500)) for wind in "uv")
    lat, lon, along, across = (
        eccodes.codes_get_array(u, "latitudes"),
        eccodes.codes_get_array(u, "longitudes"),
        eccodes.codes_get_values(u),
        eccodes.codes_get_values(v),
    )
    angle = np.sin(np.radians(25)) * np.radians(lon - 265)  # by the projection's cone and central meridian
    turned = np.cos(angle) * along + np.sin(angle) * across, np.cos(angle) * across - np.sin(angle) * along
    grid = np.stack(np.meshgrid(got.lat, np.array(got.lon) % 360, indexing="ij"), -1)
    distance, nearest = cKDTree(np.c_[lat, lon]).query(grid)
    close_by = (distance < 0.08) & np.isfinite(got.fields[0][0])
    assert close_by.sum() > 100 and np.abs(turned[1] - across).max() > 5
    for k in range(2):
        assert np.abs(got.fields[0][k] - turned[k][nearest])[close_by].max() < 1


def test_cam_se_against_cdo():
    path = DATA + "grids/camse_unstructured_grid.nc"
    got = read(path, channels="T850")
    xr.load_dataset(path).set_coords(["lat", "lon"]).to_netcdf("stated.nc")
    check_against_cdo(got, "stated.nc")


def test_the_lows_are_where_they_are():
    lat, lon, pressure = lowest(
        read(DATA + "grids/ne120_TCsubset.nc", mesh=DATA + "grids/ne120_TCsubset.ug", channels="PS")
    )
    assert abs(lat + 17.7) <= 0.25 and abs(lon - 114.5) <= 0.25 and abs(pressure - 96900) < 300, (lat, lon, pressure)

    got = read(DATA + "grids/wrfout_katrina.nc", channels="PS")
    assert np.allclose(lowest(got)[:2], (25.67, -87.61), rtol=0, atol=0.1), lowest(got)
    stored = xr.load_dataset(DATA + "grids/wrfout_katrina.nc")
    for step in range(4):
        point = stored.isel(Time=step).isel(stored.PSFC[step].argmin(...))
        assert np.allclose(lowest(got, step)[:2], (point.XLAT, point.XLONG), rtol=0, atol=0.1), step

    got = read(DATA + "grids/rotated_pole.nc", channels="PSL")
    # cdo takes its unlimited axis of latitude for time.
    xr.load_dataset(DATA + "grids/rotated_pole.nc").to_netcdf("fixed.nc", unlimited_dims=[])
    cdo(f"remapbil,{save_grid_description(got)}", "fixed.nc", "cdo.nc")
    theirs = xr.load_dataset("cdo.nc").air_pressure_at_sea_level.values.squeeze()
    assert np.nanargmin(theirs) == np.nanargmin(got.fields[0][0]) and np.nanstd(
        theirs - got.fields[0][0]
    ) < 0.05 * np.nanstd(theirs)


def test_the_rivers_of_tempest_extremes():
    got = read(
        DATA + "expected/IWV_IVT_MERRA_20170228_00.tempest.nc", labels=True, **{"label-variable": "binary_tag=AR"}
    )
    assert set(np.unique(got.labels)) == {0, 2} and 0.03 < np.mean(got.labels[0] == 2) < 0.06


run_tests(globals())

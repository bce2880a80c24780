"""What the tests of archives share: a small weather, and its writers."""

import subprocess
import warnings
from pathlib import Path

import eccodes
import numpy as np
import xarray as xr

warnings.simplefilter("ignore")

LAT, LON = np.linspace(-90, 90, 19), np.arange(0.0, 360, 10)
FIELD, COLUMN = ("time", "lat", "lon"), ("time", "plev", "lat", "lon")
START = np.datetime64("2001-01-01T00:00:00")


def noise(seed, mean, spread, *shape):
    """In eighths, which every packing here holds exactly."""
    values = np.random.RandomState(seed).uniform(-1, 1, shape + (len(LAT), len(LON)))
    return (np.round(8 * (mean + spread * values)) / 8).astype("f4")


def dataset(hours, lat=LAT, lon=LON, **variables):
    coords = {"lat": ("lat", lat, {"units": "degrees_north"}), "lon": ("lon", lon, {"units": "degrees_east"})}
    if hours is not None:
        coords["time"] = ("time", np.array(hours, "f8"), {"units": "hours since 2001-01-01"})
    return xr.Dataset(variables, coords)


def on_levels(data, hectopascals):
    return data.assign_coords(plev=("plev", 100.0 * np.array(hectopascals), {"units": "Pa"}))


def weather(steps=8, seed=0):
    """Under CMIP's names, every 6 hours."""
    data = dataset(
        6 * np.arange(steps),
        prw=(FIELD, noise(seed, 30, 20, steps), {"units": "kg m-2"}),
        psl=(FIELD, noise(seed + 1, 1e5, 2e3, steps), {"units": "Pa"}),
        ua=(COLUMN, noise(seed + 2, 0, 20, steps, 2), {"units": "m s-1"}),
        va=(COLUMN, noise(seed + 3, 0, 20, steps, 2), {"units": "m s-1"}),
    )
    return on_levels(data, [850, 500])


CHANNELS = "TMQ U850 V850 PSL"


def channels_of(data):
    return np.stack([data.prw, data.ua[:, 0], data.va[:, 0], data.psl], 1)


def times_of(hours):
    return [str(START + np.timedelta64(int(3600 * hour), "s")) for hour in hours]


def save(data, path, **how):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    data.to_netcdf(path, **how)
    return path


def save_cmip(data, root, cuts, member="r1i1p1f1", experiment="historical", table="6hrPlevPt"):
    """A file for each variable and so many of its steps, in a folder for each variable."""
    for name, steps in cuts.items():
        for first in range(0, data.sizes["time"], steps):
            piece = data[[name]].isel(time=slice(first, first + steps))
            stem = f"{name}_{table}_MODEL_{experiment}_{member}_gn_{int(piece.time[0]):04d}"
            save(piece, f"{root}/{experiment}/{member}/{table}/{name}/gn/v1/{stem}.nc")


def grib_message(values, edition=2, hour=0, lat=LAT[::-1], lon=LON, **keys):
    """`values` run from south to north. The keys are set in their order."""
    handle = eccodes.codes_grib_new_from_samples(f"regular_ll_sfc_grib{edition}")
    when = (START + np.timedelta64(int(hour), "h")).item()
    grid = {
        "Ni": len(lon),
        "Nj": len(lat),
        "latitudeOfFirstGridPointInDegrees": float(lat[0]),
        "latitudeOfLastGridPointInDegrees": float(lat[-1]),
        "longitudeOfFirstGridPointInDegrees": float(lon[0]),
        "longitudeOfLastGridPointInDegrees": float(lon[-1]),
        "iDirectionIncrementInDegrees": abs(float(lon[2] - lon[1])),
        "jDirectionIncrementInDegrees": abs(float(lat[1] - lat[0])),
        "jScansPositively": int(lat[1] > lat[0]),
        "dataDate": int(when.strftime("%Y%m%d")),
        "dataTime": 100 * when.hour,
        "bitsPerValue": 16,
    }
    packing = keys.pop("packingType", None)
    for key, value in {**grid, **keys}.items():
        (eccodes.codes_set_array if np.ndim(value) else eccodes.codes_set)(handle, key, value)
    values = np.array(values if lat[1] > lat[0] else values[::-1], "f8")
    if np.isnan(values).any():
        eccodes.codes_set(handle, "bitmapPresent", 1)
    flat = np.nan_to_num(values.T if keys.get("jPointsAreConsecutive") else values, nan=9999).ravel()
    eccodes.codes_set_values(handle, flat)
    if packing:
        eccodes.codes_set(handle, "packingType", packing)
    message = eccodes.codes_get_message(handle)
    eccodes.codes_release(handle)
    return message


def grib_messages(data, edition=2, **keys):
    grid = {"lat": data.lat.values[::-1], "lon": data.lon.values, **keys}
    for step, hour in enumerate(data.time.values):
        yield grib_message(data.prw.values[step], edition, hour, shortName="tcwv", **grid)
        yield grib_message(data.psl.values[step], edition, hour, shortName="msl", **grid)
        for index, level in enumerate(data.plev.values // 100):
            for name in "uv":
                where = {"typeOfLevel": "isobaricInhPa", "level": int(level), "shortName": name}
                yield grib_message(data[name + "a"].values[step, index], edition, hour, **where, **grid)


def save_grib(messages, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(b"".join(messages))
    return path


def cdo(*words):
    subprocess.run(["cdo", "-s", *map(str, words)], check=True, capture_output=True)


def save_grid_description(got, path="grid.txt"):
    """The grid that the reader chose, for cdo."""
    Path(path).write_text(
        f"gridtype = lonlat\nxsize = {len(got.lon)}\nysize = {len(got.lat)}\n"
        f"xvals = {' '.join(map(str, got.lon))}\nyvals = {' '.join(map(str, got.lat))}\n"
    )
    return path

"""Small NetCDF scenes, and plain NumPy and SciPy statements of what the programs should find in them."""

import csv
import pathlib

import netCDF4
import numpy as np
from scipy import ndimage

RADIUS_KM = 6371.0


def global_grid(height, width):
    return np.linspace(-90, 90, height), np.arange(width) * 360 / width


def write(path, lat, lon, times=None, units="hours since 2001-01-01", calendar="standard", **variables):
    """Each variable is (time, lat, lon)."""
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", len(next(iter(variables.values()))))
        for name, values, unit in (("lat", lat, "degrees_north"), ("lon", lon, "degrees_east")):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
            file[name].units = unit
        if times is not None:
            file.createVariable("time", "f8", ("time",))[:] = times
            file["time"].setncatts({"units": units, "calendar": calendar})
        for name, values in variables.items():
            file.createVariable(name, "i2" if name == "LABELS" else "f4", ("time", "lat", "lon"))[:] = values


def turned(lat, lon, **variables):
    """The same scene from north to south and from 180 west, as keywords for write()."""
    half = len(lon) // 2
    moved = {name: np.roll(values[:, ::-1], half, axis=2) for name, values in variables.items()}
    return {"lat": lat[::-1], "lon": np.roll((lon + 180) % 360 - 180, half), **moved}


def read(path, name):
    with netCDF4.Dataset(path) as file:
        return np.asarray(file[name][:])


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def noise(seed, shape, smoothing):
    """Smooth and periodic, with mean 0 and deviation 1."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), smoothing, mode="wrap")
    return (field - field.mean()) / field.std()


def blobs(field):
    return np.where(field > 1.1, 1, np.where(field < -0.9, 2, 0))


def weather(seed, steps, height, width):
    """Fields, and labels that follow from them."""
    moisture, wind = (noise(2 * seed + i, (steps, height, width), (0, 2, 2)) for i in range(2))
    return {"TMQ": 30 + 8 * moisture, "V850": 2 + 6 * wind, "LABELS": blobs(moisture)}


def direction(north, east):
    """Unit vectors, along a new last axis."""
    north, east = np.broadcast_arrays(np.radians(north), np.radians(east))
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)


def cell_areas(lat, lon):
    """(lat, lon) in km2, of an even grid."""
    half = (lat[1] - lat[0]) / 2
    north, south = (np.sin(np.radians(np.clip(lat + side, -90, 90))) for side in (half, -half))
    return np.outer(RADIUS_KM**2 * (north - south), np.full(len(lon), np.radians(lon[1] - lon[0])))


def regions(mask, structure, wraps):
    """SciPy's labelling, with regions that touch across the seam joined; numbered from 1."""
    ids, count = ndimage.label(np.concatenate([mask, mask[..., :1]], axis=-1) if wraps else mask, structure)
    if wraps:
        names = np.arange(count + 1)
        for first, last in set(zip(ids[..., 0].ravel(), ids[..., -1].ravel(), strict=True)):
            names[names == names[last]] = names[first]
        ids = names[ids[..., :-1]]
    return np.searchsorted(np.union1d(ids, [0]), ids)


def patches(mask, wraps):
    return regions(mask, np.ones((3, 3)), wraps)

"""Draws round storms, and runs climseg-events on them."""

import numpy as np
from reading import run
from scenes import direction, global_grid, rows, write

LAT, LON = global_grid(91, 180)


def degrees_from(north, east, lat=LAT, lon=LON):
    return np.degrees(np.arccos(np.clip(direction(lat[:, None], lon) @ direction(north, east), -1, 1)))


def discs(places, radius=4.1, lat=LAT, lon=LON):
    return sum((degrees_from(*place, lat, lon) < radius for place in places), np.zeros((len(lat), len(lon)))) > 0


def lows(places, lat=LAT, lon=LON):
    return 101000 - sum(3000 * np.exp(-((degrees_from(*place, lat, lon) / 2) ** 2)) for place in places)


def write_cyclones(steps, hours=6, radius=4.1, lat=LAT, lon=LON, **fields):
    labels = np.array([discs(places, radius, lat, lon) for places in steps])
    write("in.nc", lat, lon, hours * np.arange(len(steps)), LABELS=labels, **fields)


def events(*options, source="in.nc", output="out", **keywords):
    run("climseg-events", "--datadir", source, "--output", output, *options, **keywords)
    return rows(f"{output}/events.csv")


def column(table, name):
    return [float(row[name] or "nan") for row in table]

import struct
from pathlib import Path

import netCDF4
import numpy as np
from numpy.testing import assert_allclose
from reading import run_tests
from scenes import cell_areas, rows, write
from storms import LAT, LON, column, discs, events, lows, write_cyclones

KNOT = 1852 / 3600


def uniform(values):
    return np.multiply.outer(values, np.ones((len(LAT), len(LON))))


def test_pressure_wind_category_and_energy():
    knots = np.array([30, 34.1, 64.1, 83.1, 96.1, 113.1, 137.1, 63.9])
    steps = [[(20, 140 + 2 * step)] for step in range(8)]
    pressure = np.array([lows([(22, east)]) for ((_, east),) in steps])
    for hours in 3, 6:
        write_cyclones(
            steps,
            hours,
            PSL=pressure,
            u10=uniform(0.6 * knots * KNOT),
            v10=uniform(-0.8 * knots * KNOT),
            U850=uniform(knots),
            V850=uniform(knots),
        )
        (storm,) = events("--fields", "in.nc")
        tracks = rows("out/tracks.csv")
        assert column(tracks, "category") == [-1, 0, 1, 2, 3, 4, 5, 0] and column(tracks, "lat") == [22] * 8
        assert (storm["min_pressure_Pa"], storm["category"], storm["wind_level"]) == ("98000", "5", "10 m")
        energy = (knots[1:] ** 2).sum() / 1e4 * hours / 6
        assert_allclose(
            [float(storm[name]) for name in ("max_wind_m_per_s", "ace_1e4_kt2")], [137.1 * KNOT, energy], rtol=1e-6
        )
        (row,) = [row for row in rows("out/summary.csv") if row["count"] != "0"]
        assert_allclose([float(row["ace_1e4_kt2"]), float(row["storm_days"])], [energy, hours / 3], rtol=1e-6)
    for names, level in (("U850", "V850"), "850 hPa"), (("UBOT", "VBOT"), "lowest model level"), (("sfcWind",), "10 m"):
        write_cyclones(steps, **{name: uniform(knots) for name in names})
        (storm,) = events("--fields", "in.nc")
        assert storm["wind_level"] == level and "min_pressure_Pa" not in storm


def test_filters():
    places = [(10, 100), (36, 200), (-40, 300)]
    wind = np.zeros((4, len(LAT), len(LON)))
    wind[2] = 20 * discs(places[1:])
    write_cyclones([places] * 4, u10=wind, v10=0 * wind)
    assert np.round(column(events("--min-wind", 17.5), "start_lat")).tolist() == [-40, 36]
    assert np.round(column(events("--max-genesis-latitude", 38), "start_lat")).tolist() == [10, 36]
    assert [row["id"] for row in events("--min-wind", 17.5, "--max-genesis-latitude", 38)] == ["1"]


def test_basins():
    places = {
        "NATL": [(25, 270), (14, 284), (36, 18)],
        "ENP": [(12, 262), (20, 200)],
        "WNP": [(15, 112)],
        "NI": [(15, 88)],
        "SI": [(-15, 120), (-20, 40)],
        "SP": [(-15, 150), (-20, 220)],
        "SATL": [(-28, 316)],
    }
    write_cyclones([[place for some in places.values() for place in some]], radius=3.1)
    found = {(round(float(row["start_lat"])), round(float(row["start_lon"]))): row["basin"] for row in events()}
    assert found == {place: basin for basin, some in places.items() for place in some}


def write_polygon(path, *corners):
    ring = np.array(corners + corners[:1], "<f8")
    shape = struct.pack("<i4d3i", 5, 0, 0, 0, 0, 1, len(ring), 0) + ring.tobytes()
    Path(path).write_bytes(struct.pack(">i96x2i", 9994, 1, len(shape) // 2) + shape)


def test_landfall_from_a_mask_or_from_polygons():
    """The first island lies between two steps. The second storm begins on land and leaves it."""
    write_cyclones([[(20, 348 + 4 * step), (-30, 354 + 4 * step)] for step in range(5)])
    land = np.outer((np.abs(LAT - 20) < 9), LON == 358) | np.outer(np.abs(LAT + 30) < 9, (LON > 351) & (LON < 357))
    write("static/land.nc", LAT, LON, sftlf=100.0 * land[None])
    write_polygon("island.shp", (-3, 11), (-3, 29), (-1, 29), (-1, 11))
    for options in ["--fields", "static"], ["--coastlines", "island.shp"]:
        south, north = events(*options)
        assert south["landfall_time"] == "" and north["landfall_time"] == "2001-01-01T18:00:00"
        assert abs(float(north["landfall_lon"]) - 357.5) < 0.6 and abs(float(north["landfall_lat"]) - 20) < 0.2
        assert sum(column(rows("out/summary.csv"), "landfalls")) == 1
    events("--coastlines", "none")
    assert np.isnan(column(rows("out/summary.csv"), "landfalls")).all()


def test_a_rivers_peak_direction_landfall_and_rain():
    labels = np.array([2 * np.outer(np.abs(LAT - 40) < 5, (LON >= 200) & (LON <= 226 + 6 * step)) for step in range(4)])
    east = uniform([300.0] * 4) + 100 * (LAT == 42)[:, None]
    write(
        "in.nc",
        LAT,
        LON,
        6 * np.arange(4),
        LABELS=labels,
        IVTX=east,
        IVTY=-east,
        PRECT=uniform([1e-7] * 4),
        lsm=uniform([1] * 4) * (LON >= 236),
    )
    (river,) = events("--fields", "in.nc")
    rain = ((labels > 0) * cell_areas(LAT, LON)).sum() * 1e6 * 1e-7 * 6 * 3600
    names = "peak_ivt_kg_per_m_per_s", "ivt_direction_deg", "landfall_lat", "landfall_lon", "rain_m3"
    assert_allclose([float(river[name]) for name in names], [400 * 2**0.5, 135, 42, 236, rain], rtol=1e-6)
    assert river["landfall_time"] == "2001-01-01T12:00:00"


def test_fields_on_another_grid_or_for_some_steps():
    write_cyclones([[(20, 140)]] * 4)
    write("fields/psl.nc", LAT[::2], LON[::2], [0, 6], PSL=np.array([lows([(22, 140)], LAT[::2], LON[::2])] * 2))
    with netCDF4.Dataset("fields/psl.nc", "a") as file:
        file["PSL"].units = "Pa"
    events("--fields", "fields")
    assert [row["pressure_Pa"] for row in rows("out/tracks.csv")] == ["98000", "98000", "", ""]


run_tests(globals())

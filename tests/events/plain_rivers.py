"""TempestExtremes' rule for rivers in plain NumPy and SciPy, for a global grid."""

import numpy as np
from scenes import cell_areas, direction, patches


def neighbours(lat, lon):
    """For each of the 8 places: the rows and columns of the nearest points, and 1 / d^2."""
    here, step = direction(lat, 0), lon[1] - lon[0]
    north = direction(lat + 90, 0)
    for bearing in np.radians(np.arange(0, 360, 45)):
        along = np.cos(bearing) * north + np.sin(bearing) * np.array([0, 1, 0])
        place = np.cos(np.radians(10)) * here + np.sin(np.radians(10)) * along
        shift = np.round(np.degrees(np.arctan2(place[:, 1], place[:, 0])) / step).astype(int)
        row = np.einsum("ijk,ik->ij", direction(lat, shift[:, None] * step), place).argmax(1)
        weight = np.arccos((here * direction(lat[row], shift * step)).sum(1)) ** -2
        yield row[:, None], (np.arange(len(lon)) + shift[:, None]) % len(lon), weight[:, None]


def rivers(transport, lat, lon, places):
    laplacian = 4 / 8 * sum((transport[row, column] - transport) * weight for row, column, weight in places)
    ids = patches((laplacian <= -20000) & (np.abs(lat) >= 15)[:, None], True)
    return (ids > 0) & (np.bincount(ids.ravel(), cell_areas(lat, lon).ravel()) >= 4e5)[ids]

"""The library's results as a Dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from ._arrays import TIME_UNITS
from ._library import Layout, decode


def _copied(pointer: Any, count: int) -> np.ndarray[Any, Any]:
    return np.ctypeslib.as_array(pointer, (count,)).copy()


def _new_coordinates(layout: Layout) -> dict[str, xr.Variable]:
    """Those of a remapped mesh, and the valid times of forecasts."""
    made = {}
    if not layout.row_dimension:
        made["lat"] = xr.Variable("lat", _copied(layout.latitudes, layout.height), {"units": "degrees_north"})
        made["lon"] = xr.Variable("lon", _copied(layout.longitudes, layout.width), {"units": "degrees_east"})
    if not layout.step_dimension and layout.steps > 1 and layout.times:
        attributes = {"units": TIME_UNITS, "calendar": decode(layout.calendar)}
        encoded = xr.Dataset(coords={"time": ("time", _copied(layout.times, layout.steps), attributes)})
        made["time"] = xr.decode_cf(encoded).variables["time"]
    return made


def assemble(
    source: xr.Dataset,
    layout: Layout,
    classes: Sequence[str],
    labels: np.ndarray[Any, Any],
    probabilities: np.ndarray[Any, Any] | None,
) -> xr.Dataset:
    """`labels` is (steps, height, width), and `probabilities` (steps, classes, height, width)."""
    names = (layout.step_dimension, layout.row_dimension, layout.column_dimension)
    own = {decode(name) for name in names if name}
    step, row, column = (decode(name) if name else usual for name, usual in zip(names, ("time", "lat", "lon"), strict=True))
    coordinates = {name: source.variables[name] for name in source.coords if set(source.variables[name].dims) <= own}
    flags = {"flag_values": np.arange(len(classes), dtype=np.int8), "flag_meanings": " ".join(classes)}
    variables = {"LABELS": xr.Variable((step, row, column), labels, {"long_name": "predicted class", **flags})}
    if probabilities is not None:
        about = {"long_name": "probability of each class", "units": "1"}
        variables["probability"] = xr.Variable((step, "class", row, column), probabilities, about)
        coordinates["class"] = xr.Variable("class", flags["flag_values"], flags)
    if not layout.step_dimension and layout.steps == 1:
        variables = {name: variable[0] for name, variable in variables.items()}
    return xr.Dataset(variables, {**coordinates, **_new_coordinates(layout)})

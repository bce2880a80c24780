"""A Dataset as the library's arrays. All that they mean is left to the library."""

import ctypes
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from ._library import Array, Reader, encode, texts

TYPES = {np.dtype(name): code for code, name in enumerate(("float32", "float64", "int16", "int32", "int64"), 1)}
MOST_DIMENSIONS = 8
TIME_UNITS = "seconds since 1970-01-01 00:00:00"
# xarray takes these out of the attributes when it opens a file.
MOVED_ATTRIBUTES = ("bounds", "formula_terms", "grid_mapping")


def _attributes(attributes: Mapping[Any, object]) -> Iterator[str]:
    for name, value in attributes.items():
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        elif isinstance(value, (list, tuple, np.ndarray, np.number)):
            value = " ".join(map(str, np.asarray(value, dtype=object).ravel()))
        yield from (str(name), str(value))


def _as_numbers(variable: xr.Variable) -> xr.Variable:
    """Undoes xarray's decoding of times."""
    if variable.dtype.kind == "m":
        return xr.Variable(variable.dims, variable.values / np.timedelta64(1, "s"), {**variable.attrs, "units": "seconds"})
    if variable.dtype.kind == "M":
        seconds, calendar = (variable.values - np.datetime64(0, "s")) / np.timedelta64(1, "s"), "proleptic_gregorian"
    elif variable.dtype.kind == "O" and variable.size and hasattr(first := variable.values.flat[0], "calendar"):
        epoch = first.replace(year=1970, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
        seconds = np.reshape([(time - epoch).total_seconds() for time in variable.values.flat], variable.shape)
        calendar = first.calendar
    else:
        return variable
    return xr.Variable(variable.dims, seconds, {**variable.attrs, "units": TIME_UNITS, "calendar": calendar})


def _described(dataset: xr.Dataset, name: Hashable, variable: xr.Variable) -> dict[Any, object]:
    stored = dataset.variables[name].encoding
    attributes = {key: stored[key] for key in MOVED_ATTRIBUTES if key in stored} | variable.attrs
    if "scale_factor" in stored or "add_offset" in stored:
        # These are still in packed numbers, and the values no longer.
        attributes = {key: value for key, value in attributes.items() if not str(key).startswith("valid_")}
    if name not in dataset.coords:
        beside = (key for key in dataset.coords if key not in dataset.sizes)
        own = [str(key) for key in beside if set(dataset.variables[key].dims) <= set(variable.dims)]
        named = str(attributes.get("coordinates") or stored.get("coordinates") or "").split()
        if names := [key for key in named if key in dataset.variables] or own:
            attributes["coordinates"] = " ".join(dict.fromkeys(names + [key for key in own if not dataset[key].dims]))
    return attributes


class Arrays:
    """It must outlive the library's use of `entries`."""

    def __init__(self, dataset: xr.Dataset) -> None:
        self.failure: BaseException | None = None  # of a read, which cannot pass through C
        self._kept: list[object] = []
        entries = [Array(name=b"", attributes=texts(_attributes(dataset.attrs)))]
        for name, decoded in dataset.variables.items():
            variable = _as_numbers(decoded)
            if variable.dtype.kind in "fiub" and variable.ndim <= MOST_DIMENSIONS:
                entries.append(self._entry(name, variable, _described(dataset, name, variable)))
        self.entries = (Array * len(entries))(*entries)

    def _entry(self, name: Hashable, variable: xr.Variable, attributes: Mapping[Any, object]) -> Array:
        numbers = ctypes.c_int64 * variable.ndim
        dtype = variable.dtype if variable.dtype in TYPES else np.dtype("f4" if variable.dtype.itemsize < 4 else "f8")
        entry = Array(encode(name), texts(variable.dims), numbers(*variable.shape), type=TYPES[dtype])
        entry.attributes = texts(_attributes(attributes))
        # Asking for the values of any other would load all of them.
        if variable.dtype == dtype and getattr(variable, "_in_memory", False):
            values = variable.values
            self._kept.append(values)
            entry.values, entry.strides = values.ctypes.data, numbers(*values.strides)
        else:
            entry.read = Reader(lambda _, start, count, to: self._read(variable, dtype, start, count, to))
        return entry

    def _read(self, variable: xr.Variable, dtype: np.dtype[Any], start: Any, count: Any, address: int) -> int:
        try:
            box = tuple(slice(start[axis], start[axis] + count[axis]) for axis in range(variable.ndim))
            values = np.ascontiguousarray(variable[box].values, dtype)
            ctypes.memmove(address, values.ctypes.data, values.nbytes)
        except BaseException as failure:  # noqa: BLE001 - it is raised again once the library has returned
            self.failure = self.failure or failure
            return 1
        return 0

"""A model that is open in the library."""

from __future__ import annotations

import ctypes
import logging
import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import xarray as xr

from . import _library
from ._arrays import Arrays
from ._errors import DataWarning, UsageError
from ._results import assemble


def _words(options: Mapping[str, object]) -> Iterator[str]:
    for key, value in options.items():
        name = "--" + key.replace("_", "-")
        if isinstance(value, (bool, np.bool_)):
            yield f"{name}={'yes' if value else 'no'}"
        elif isinstance(value, Mapping):
            yield from (name, *(f"{channel}={variable}" for channel, variable in value.items()))
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield from (name, *map(str, value))
        elif value is not None:
            yield f"{name}={value}"


class Model:
    """Whatever `climseg-predict --model` takes; the probabilities of several models are averaged.

    The options are that program's, such as `backend="cpu"`, `mirror=True`, `min_area=5e4` or
    `channels={"U850": "u"}`, and `threads`. Threads take turns at one model, and may use several at once.
    """

    channels: tuple[str, ...]
    """The fields that it reads."""
    units: tuple[str, ...]
    """Those of the channels, or "" where they are not known."""
    classes: tuple[str, ...]
    """A label is an index into these."""
    window: int
    """The time steps that it looks at for one mask."""

    def __init__(self, path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], **options: object) -> None:
        paths = [os.fsdecode(one) for one in ([path] if isinstance(path, (str, os.PathLike)) else path)]
        words = list(_words(options))
        if any("\0" in word for word in paths + words):
            raise UsageError("a path or an option has a null character")
        self._library = _library.load()
        self._lock = threading.Lock()
        self._handle = ctypes.c_void_p()
        # The callback must not hold the model, or that would never be closed.
        lines: list[tuple[int, bytes]] = []
        self._lines = lines
        self._log = _library.Log(lambda _, is_warning, line: lines.append((is_warning, line)))
        status = self._library.climseg_open(self._handle, _library.texts(paths), _library.texts(words), self._log, None)
        self._finalizer = weakref.finalize(self, self._library.climseg_close, self._handle)
        self._finish(status)
        about = self._library.climseg_describe(self._handle).contents
        self.channels = tuple(map(_library.decode, about.channels[: about.channel_count]))
        self.units = tuple(map(_library.decode, about.units[: about.channel_count]))
        self.classes = tuple(map(_library.decode, about.classes[: about.class_count]))
        self.window = about.window

    def predict(self, dataset: xr.Dataset | xr.DataArray, *, probabilities: bool = True) -> xr.Dataset:
        """Returns `LABELS` and `probability` on the dataset's coordinates, for every time step.

        Variables that are not in memory are read one map at a time, and only if the model needs them.
        """
        if isinstance(dataset, xr.DataArray):
            dataset = dataset.to_dataset(name=dataset.name or self.channels[0])
        if not isinstance(dataset, xr.Dataset):
            raise TypeError(f"predict takes an xarray Dataset, not {type(dataset).__name__}")
        arrays = Arrays(dataset)
        with self._lock:
            if not self._finalizer.alive:
                raise UsageError("the model has been closed")
            found = ctypes.POINTER(_library.Layout)()
            self._finish(self._library.climseg_bind(self._handle, arrays.entries, len(arrays.entries), found), arrays)
            layout = found.contents
            labels = np.empty((layout.steps, layout.height, layout.width), np.int8)
            shape = (layout.steps, len(self.classes), layout.height, layout.width)
            values = np.empty(shape, np.float32) if probabilities else None
            for step in range(layout.steps):
                addresses = labels[step].ctypes.data, None if values is None else values[step].ctypes.data
                self._finish(self._library.climseg_predict(self._handle, step, *addresses), arrays)
            return assemble(dataset, layout, self.classes, labels, values)

    def close(self) -> None:
        """Frees its memory now, and not only once it is no longer used."""
        with self._lock:
            self._finalizer()

    def __enter__(self) -> Model:  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<climseg.Model of {', '.join(self.channels)}>"

    def __reduce__(self) -> str:
        raise TypeError("a climseg.Model cannot be copied or pickled; open one in each process")

    def _finish(self, status: int, arrays: Arrays | None = None) -> None:
        lines, self._lines[:] = list(self._lines), []
        for is_warning, line in lines:
            if is_warning:
                warnings.warn(_library.decode(line), DataWarning, stacklevel=3)
            else:
                logging.getLogger("climseg").info("%s", _library.decode(line))
        if arrays and arrays.failure:
            raise arrays.failure
        _library.check(status)

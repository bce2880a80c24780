"""climseg.h for ctypes, which releases the GIL in every call."""

import ctypes
import functools
import os
import shutil
import signal
import sys
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

from ._errors import Error, UsageError

NAME = "libclimseg.so.1"
INVALID, NO_MEMORY = 2, 3

Log = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
Reader = CFUNCTYPE(c_int, c_void_p, POINTER(c_int64), POINTER(c_int64), c_void_p)
Texts = POINTER(c_char_p)


class Description(ctypes.Structure):
    _fields_ = (
        ("channel_count", c_int),
        ("class_count", c_int),
        ("channels", Texts),
        ("units", Texts),
        ("classes", Texts),
        ("window", c_int),
    )


class Array(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("dimensions", Texts),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("type", c_int),
        ("values", c_void_p),
        ("attributes", Texts),
        ("read", Reader),
        ("context", c_void_p),
    )


class Layout(ctypes.Structure):
    _fields_ = (
        ("steps", c_int64),
        ("height", c_int),
        ("width", c_int),
        ("latitudes", POINTER(c_double)),
        ("longitudes", POINTER(c_double)),
        ("times", POINTER(c_double)),
        ("calendar", c_char_p),
        ("step_dimension", c_char_p),
        ("row_dimension", c_char_p),
        ("column_dimension", c_char_p),
    )


def encode(text: object) -> bytes:
    return str(text).encode(errors="surrogateescape")


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def texts(words: Iterable[object]) -> ctypes.Array[c_char_p]:
    encoded = [encode(word) for word in words]
    return (c_char_p * (len(encoded) + 1))(*encoded, None)


def _find() -> str:
    if os.environ.get("CLIMSEG_LIBRARY"):
        return os.environ["CLIMSEG_LIBRARY"]
    folders = [Path(sys.prefix, "lib")]
    if program := shutil.which("climseg-predict"):
        beside = Path(program).resolve().parent
        folders += [beside, beside.parent / "lib", beside.parent / "lib64"]
    return next((str(folder / NAME) for folder in folders if (folder / NAME).exists()), NAME)


def _open_keeping_signals(path: str) -> ctypes.CDLL:
    """MPI's transports, such as UCX, take over SIGSEGV and SIGHUP as soon as they are loaded."""
    sigaction = ctypes.CDLL(None).sigaction
    actions = {int(number): ctypes.create_string_buffer(256) for number in signal.valid_signals()}
    for number, action in actions.items():
        sigaction(number, None, action)
    try:
        return ctypes.CDLL(path)
    finally:
        for number, action in actions.items():
            sigaction(number, action, None)


@functools.cache
def load() -> ctypes.CDLL:
    try:
        library = _open_keeping_signals(_find())
    except OSError as cause:
        raise Error(
            f"cannot load {NAME} ({cause}); install climseg and put its programs on the PATH, "
            "or set CLIMSEG_LIBRARY to the library's path"
        ) from None
    library.climseg_error.restype = c_char_p
    library.climseg_open.argtypes = (POINTER(c_void_p), Texts, Texts, Log, c_void_p)
    library.climseg_describe.argtypes = (c_void_p,)
    library.climseg_describe.restype = POINTER(Description)
    library.climseg_bind.argtypes = (c_void_p, POINTER(Array), c_int, POINTER(POINTER(Layout)))
    library.climseg_predict.argtypes = (c_void_p, c_int64, c_void_p, c_void_p)
    library.climseg_close.argtypes = (c_void_p,)
    library.climseg_close.restype = None
    return library


def check(status: int) -> None:
    if status:
        kind = {INVALID: UsageError, NO_MEMORY: MemoryError}.get(status, Error)
        raise kind(decode(load().climseg_error()))

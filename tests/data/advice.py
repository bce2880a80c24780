"""Sound files are read or named for what they are, and no message names an option that its program lacks."""

import ctypes
import gzip
import itertools
import os
import re
import shutil
import tarfile
import zipfile
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from reading import LAT, LON, classes, field, read, refused, run, run_tests, same, write_hdf5, write_netcdf

ZSTANDARD, BLOSC, BZIP2 = 32015, 32001, 307
BUILD = Path(os.environ["CLIMSEG_BUILD"])
TMQ = field(0, (4, 7, 12))


def compress(number, values):
    """As the filters of that number do, by their own libraries."""
    plain, room, size = values.tobytes(), ctypes.create_string_buffer(values.nbytes + 1000), ctypes.c_size_t
    if number == ZSTANDARD:
        length = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, size(len(room)), plain, size(len(plain)), 3)
    else:
        sizes = size(values.itemsize), size(len(plain))
        length = ctypes.CDLL("libblosc.so.1").blosc_compress_ctx(
            5, 1, *sizes, plain, room, size(len(room)), b"lz4", size(0), 1
        )
    return room.raw[:length]


def write_filtered(path, number, chunks, shuffle=False, skipped=False):
    """A NetCDF-4 file whose coordinates have the filter too."""
    with h5py.File(path, "w") as file:
        for name, values in {"time": np.arange(4.0), "lat": LAT, "lon": LON, "TMQ": TMQ}.items():
            shape = chunks if name == "TMQ" else values.shape
            made = file.create_dataset(
                name,
                values.shape,
                values.dtype,
                chunks=shape,
                shuffle=shuffle,
                compression=number,
                allow_unknown_filter=True,
            )
            padded = np.pad(values, [(0, length) for length in shape])
            for start in itertools.product(*map(range, [0] * 3, values.shape, shape)):
                chunk = padded[tuple(slice(first, first + length) for first, length in zip(start, shape))].copy()
                chunk = chunk.view("u1").reshape(-1, chunk.itemsize).T if shuffle else chunk
                if skipped and not any(start):
                    made.id.write_direct_chunk(start, chunk.tobytes(), 1 << shuffle)
                else:
                    made.id.write_direct_chunk(start, compress(number, chunk) if number != BZIP2 else b"BZh")
        file["time"].attrs["units"] = np.bytes_("days since 2000-01-01")
        for axis, name in enumerate(["time", "lat", "lon"]):
            file[name].make_scale(name)
            file["TMQ"].dims[axis].attach_scale(file[name])
    return path


WITHOUT_PLUGINS = mock.patch.dict(os.environ, HDF5_PLUGIN_PRELOAD="::")  # which conda-forge has


@WITHOUT_PLUGINS
def test_zstandard_and_blosc():
    for number, name, macro in (ZSTANDARD, "Zstandard", "ZSTD"), (BLOSC, "Blosc", "BLOSC"):
        if f"#define HAVE_{macro} " not in (BUILD / "config.h").read_text():
            with h5py.File("a.h5", "w") as file:
                file.create_dataset("climate/data", (1, 7, 12), "f4", compression=number, allow_unknown_filter=True)
            refused("a.h5", f"{name}, which this climseg was built without")
            continue
        for chunks, shuffle, skipped in itertools.product([(1, 7, 12), (3, 4, 5)], [False, True], [False, True]):
            got = read(write_filtered("a.nc", number, chunks, shuffle, skipped), channels="TMQ", threads=2)
            same(np.array(got.fields)[:, 0], TMQ)
            same(got.lon, LON)
            assert got.times[-1] == "2000-01-04T00:00:00"
        with h5py.File(write_filtered("a.nc", number, (1, 7, 12)), "a") as file:
            file["TMQ"].id.write_direct_chunk((2, 0, 0), compress(number, TMQ[2])[:-9])
        refused("a.nc", "TMQ has a damaged chunk", channels="TMQ")


@WITHOUT_PLUGINS
def test_a_filter_that_is_lacking():
    write_filtered("a.nc", BZIP2, (1, 7, 12))
    refused("a.nc", "TMQ is compressed with filter 307", "HDF5_PLUGIN_PATH", channels="TMQ")
    refused("a.nc", "lat is compressed with filter 307")


@mock.patch.dict(os.environ, ASAN_OPTIONS="fast_unwind_on_malloc=0")  # see known-leaks.txt
def test_a_newer_format():
    """hdf5-2.h5 and hdf5-2.nc hold ones, compressed by HDF5 2.2 with libver="latest"."""
    for path in Path(os.environ["CLIMSEG_SOURCE"], "tests/data").glob("hdf5-2.*"):
        if re.search(r"checking for parallel HDF5\n(?s:.*?)result: (\d)", (BUILD / "config.log").read_text())[1] == "1":
            refused(path, "is in a newer format than HDF5 1", channels="TMQ")
        else:
            same(read(path, channels="TMQ").fields, np.ones((1, 1, 4, 6)))


def test_archives_named_as_netcdf():
    inner = Path(write_netcdf("inner.nc", {"TMQ": ("lat lon", TMQ[0], {})}, "NETCDF3_CLASSIC"))
    with zipfile.ZipFile("a.nc", "w") as archive:
        archive.write(inner)
    refused("a.nc", "a.nc: it is a zip archive; unpack it")
    Path("a.nc").write_bytes(gzip.compress(inner.read_bytes()))
    refused("a.nc", "gunzip")
    for member in inner, write_hdf5("inner.h5", data=TMQ):
        with tarfile.open("a.nc", "w", format=tarfile.GNU_FORMAT) as archive:
            archive.add(member)
        refused("a.nc", "it is a tar archive")


def test_messages_name_only_their_programs_options():
    plane, labels = ("lat lon", TMQ[0], {}), ("lat lon", classes(), {})
    write_netcdf("good/a.nc", {"TMQ": plane, "LABELS": labels})
    write_netcdf("absent/a.nc", {"x": plane, "LABELS": labels})
    write_netcdf("twice/a.nc", {"prw": plane, "tcwv": plane, "LABELS": labels})
    write_netcdf("levels/a.nc", {"TMQ": ("level lat lon", TMQ, {}), "LABELS": labels})
    write_netcdf("label/a.nc", {"TMQ": plane, "LABELS": ("lat lon", classes() + 100, {})})
    write_netcdf("empty/a.nc", {"TMQ": ("lat lon", np.nan * TMQ[0], {}), "LABELS": labels})
    write_hdf5("hdf5/a.h5", data=TMQ[:1], labels=classes(), channels=[7])
    network = "--backend cpu --stem 2 --growth 2 --blocks 1 --images 0 --epochs 1 --channels TMQ"
    run(*f"climseg-train {network} --datadir-train good --output run".split())
    commands = {
        "climseg-eval": "--backend cpu --model run/model.h5 --datadir {}",
        "climseg-predict": "--backend cpu --model run/model.h5 --output out --datadir {}",
        "climseg-events": "--min-pixels 1 --maximum TMQ --output out --datadir {}",
        "climseg-data label": "--output out --datadir {}",
    }
    for program, arguments in commands.items():
        known, failures = set(re.findall(r"--[\w-]+", run(*program.split(), "--help").stdout)), 0
        for folder in "absent", "twice", "levels", "label", "empty", "hdf5":
            result = run(*program.split(), *arguments.format(folder).split(), status=None)
            shutil.rmtree("out", ignore_errors=True)
            failures += result.returncode == 1
            assert set(re.findall(r"--[\w-]+", result.stderr)) <= known, result.stderr
        assert failures >= 4, program


run_tests(globals())

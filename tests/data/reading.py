"""What the reader's tests share: a known sample, writers that do not use climseg, and ways to run it."""

import json
import os
import re
import subprocess
import sys
import traceback
import unittest
from pathlib import Path
from types import SimpleNamespace

import h5py
import netCDF4
import numpy as np

DUMP = os.environ["CLIMSEG_BUILD"] + "/tests/data/dump"
HEIGHT, WIDTH = 7, 12
LAT = np.linspace(-90, 90, HEIGHT)
LON = np.arange(WIDTH) * 360.0 / WIDTH


def field(seed=0, shape=(HEIGHT, WIDTH)):
    """Quarters from 0 to 64, which float16 and packed integers hold exactly."""
    return (np.random.RandomState(seed).randint(0, 257, shape) / 4).astype("f4")


def classes(seed=0, shape=(HEIGHT, WIDTH)):
    return np.random.RandomState(1000 + seed).randint(0, 3, shape).astype("u1")


def same(actual, expected):
    assert np.shape(actual) == np.shape(expected), (np.shape(actual), np.shape(expected))
    np.testing.assert_array_equal(actual, expected)


def close(actual, expected, tolerance=1e-6):
    assert np.shape(actual) == np.shape(expected), (np.shape(actual), np.shape(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)))


def write_netcdf(path, variables, format="NETCDF4", unlimited=(), lat=LAT, lon=LON, **storage):
    """`variables` maps names to (dimensions, stored values, attributes). lat and lon are added unless None."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    coordinates = {
        name: (name, values, {"units": units})
        for name, values, units in [("lat", lat, "degrees_north"), ("lon", lon, "degrees_east")]
        if values is not None
    }
    with netCDF4.Dataset(path, "w", format=format) as file:
        for name, (dimensions, values, attributes) in {**coordinates, **variables}.items():
            values, attributes, dimensions = np.asarray(values), dict(attributes), dimensions.split()
            for dimension, length in zip(dimensions, values.shape):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, None if dimension in unlimited else length)
            options = dict(storage) if name in ("TMQ", "LABELS") else {}
            if values.dtype.byteorder == ">":
                options["endian"] = "big"
            kind = str if values.dtype == object else values.dtype
            variable = file.createVariable(
                name, kind, dimensions, fill_value=attributes.pop("_FillValue", None), **options
            )
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[...] = values
    return path


def write_hdf5(path, storage=None, **datasets):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file.create_dataset("climate/" + name, data=values, **(storage or {}) if name == "data" else {})
    return path


def flags(options):
    words = []
    for name, value in options.items():
        words.append("--" + name)
        if value is not True:
            words += str(value).split()
    return words


def run(*command, ranks=1, nodes=None, status=0, limit=None):
    """With `nodes`, MPICH takes runs of ranks for nodes, and {node} in an argument becomes the node's number.

    A `status` of None admits both success and an error.
    """
    command = [str(word) for word in command]
    environment = dict(os.environ)
    if nodes:
        if b"open-mpi.org" in subprocess.check_output([os.environ["MPIEXEC"], "--version"]):
            raise unittest.SkipTest("only MPICH can take one machine for several nodes")
        environment.update(MPIR_CVAR_NUM_CLIQUES=str(nodes), MPIR_CVAR_CLIQUES_BY_BLOCK="1")
        parts = [[":", "-n", str(ranks // nodes)] + [w.format(node=node) for w in command] for node in range(nodes)]
        command = [os.environ["MPIEXEC"]] + [word for part in parts for word in part][1:]
    elif ranks > 1:
        command = [os.environ["MPIEXEC"], "-n", str(ranks)] + command
    if limit:
        command = ["bash", "-c", f'trap "" XFSZ; ulimit {limit}; exec "$@"', "-"] + command
    result = subprocess.run(command, capture_output=True, text=True, timeout=240, env=environment, check=False)
    result.stderr = re.sub(r"(?ms)^-{74}$.*?^-{74}\n", "", result.stderr)  # Open MPI's notice
    report = f"{' '.join(command)} ended with {result.returncode}:\n{result.stdout}{result.stderr}"
    assert result.returncode == status or (status is None and result.returncode in (0, 1)), report
    assert not re.search("Sanitizer|runtime error|HDF5-DIAG", result.stderr), report
    return result


def data(*arguments, **how):
    return run("climseg-data", *arguments, **how)


def expect_error(result, *patterns):
    lines = [line for line in result.stderr.splitlines() if ": warning: " not in line]
    assert len(lines) == 1, result.stderr
    for pattern in (": error: ",) + patterns:
        assert re.search(pattern, lines[0]), (pattern, lines[0])


def load(rank, has_labels):
    got = SimpleNamespace(**json.loads(Path(f"dump.{rank}.json").read_text()), fields=[], labels=[])
    got.samples.pop()
    with open(f"dump.{rank}.bin", "rb") as stream:
        for sample in got.samples:
            shape = (sample["rows"], sample["width"])
            pixels = shape[0] * shape[1]
            got.fields.append(np.frombuffer(stream.read(4 * got.channels * pixels), "f4").reshape(got.channels, *shape))
            if has_labels:
                got.labels.append(np.frombuffer(stream.read(pixels), "u1").reshape(shape))
    got.names, got.times, got.bytes = ([sample[key] for sample in got.samples] for key in ("name", "time", "bytes"))
    return got


def read(path, ranks=1, nodes=None, **options):
    """What the reader makes of a folder or file: on rank 0, with every rank's in `.ranks`."""
    result = run(DUMP, "--datadir", path, "--output", "dump", *flags(options), ranks=ranks, nodes=nodes)
    got = [load(rank, "labels" in options) for rank in range(ranks)]
    got[0].ranks, got[0].stderr = got, result.stderr
    return got[0]


def refused(path, *patterns, ranks=1, limit=None, **options):
    result = run(DUMP, "--datadir", path, "--output", "dump", *flags(options), ranks=ranks, status=1, limit=limit)
    expect_error(result, *patterns)


def run_tests(namespace):
    """Runs each test_ function in a folder of its own, and goes on after a failure."""
    home, failed = Path.cwd(), 0
    for name, test in list(namespace.items()):
        if name.startswith("test_"):
            print(name, flush=True)
            (home / name).mkdir()
            os.chdir(home / name)
            try:
                test()
            except unittest.SkipTest as reason:
                print(f"left out the rest of {name}: {reason}", flush=True)
            except AssertionError as failure:
                failed += 1
                lines = [f"{frame.lineno}: {frame.line}" for frame in traceback.extract_tb(failure.__traceback__)]
                print(f"FAILED {name}", *lines[1:3], str(failure).strip(), sep="\n", flush=True)
    sys.exit(failed > 0)

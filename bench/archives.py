"""Reads archives in place with climseg and with xarray on the same cores, and measures how the start-up and the
remapping grow. It writes about 3 GB under TMPDIR, and takes some minutes.

    python bench/archives.py BUILD_DIR [throughput] [start] [growth] [remapping]

It needs GNU time, and the Python needs xarray, zarr, netCDF4, cfgrib and eccodes.
"""

import ctypes
import multiprocessing
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import eccodes
import h5py
import netCDF4
import numpy as np
import xarray as xr

CORES = len(os.sched_getaffinity(0))
ROUNDS, STEPS, EPOCHS = 5, 48, 3
CHANNELS = ["TMQ", "U850", "V850", "PSL"]
NAMES = {"tcwv": (30, 12, "kg m-2"), "u": (0, 10, "m s-1"), "v": (0, 10, "m s-1"), "msl": (1e5, 1e3, "Pa")}
opened: list[xr.DataArray] = []  # in each of the peer's processes


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def weather(steps: int, height: int, width: int) -> xr.Dataset:
    """Smooth fields with noise in their last digits, in 16 bits as ERA5 has them."""
    random = np.random.default_rng(0)
    lat, lon = np.linspace(90, -90, height), np.arange(width) * 360 / width
    variables: dict[str, Any] = {}
    for name, (mean, size, units) in NAMES.items():
        phases = random.uniform(0, 7, (steps, 1, 1))
        waves = np.sin(lat[:, None] / 5 + phases) * np.cos(np.radians(9 * lon) + phases)
        values = waves + random.normal(0, 0.01, waves.shape)
        variables[name] = (
            ("time", "lat", "lon"),
            np.float32(mean + size * np.round(values * 2**14) / 2**14),
            {"units": units},
        )
    times = np.datetime64("2001-01-01") + np.arange(steps) * np.timedelta64(6, "h")
    data = xr.Dataset(variables, {"time": times, "lat": lat, "lon": lon})
    for wind in "uv":
        data[wind] = data[wind].expand_dims(level=[850.0], axis=1)
    data.level.attrs["units"] = "hPa"
    return data.assign(LABELS=xr.zeros_like(data.tcwv, "i1").drop_attrs())


def write_tree(data: xr.Dataset, folder: Path, steps_a_file: int) -> None:
    for name in NAMES:
        (folder / name).mkdir(parents=True)
        for first in range(0, data.sizes["time"], steps_a_file):
            encoding = {name: {"zlib": True, "complevel": 1, "chunksizes": (1,) + data[name].shape[1:]}}
            data[[name]].isel(time=slice(first, first + steps_a_file)).to_netcdf(
                folder / name / f"{first:06d}.nc", encoding=encoding
            )


def write_grib(data: xr.Dataset, path: Path, packing: str) -> None:
    height, width = data.sizes["lat"], data.sizes["lon"]
    handle = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib" + ("1" if packing == "grid_simple" else "2"))
    corners = {
        "latitudeOfFirst": 90,
        "latitudeOfLast": -90,
        "longitudeOfFirst": 0,
        "longitudeOfLast": 360 - 360 / width,
    }
    grid = {"Ni": width, "Nj": height, **{key + "GridPointInDegrees": float(value) for key, value in corners.items()}}
    increments = {axis + "DirectionIncrementInDegrees": 360 / width for axis in "ij"}
    eccodes.codes_set_key_vals(handle, {**grid, **increments, "packingType": packing})
    with path.open("wb") as out:
        for step, when in enumerate(data.time.dt.strftime("%Y%m%d %H00").values):
            for name in NAMES:
                level = (
                    {"typeOfLevel": "isobaricInhPa", "level": 850}
                    if name in "uv"
                    else {"typeOfLevel": "surface", "level": 0}
                )
                date, hour = map(int, when.split())
                for key, value in {
                    **level,
                    "shortName": name,
                    "dataDate": date,
                    "dataTime": hour,
                    "bitsPerValue": 16,
                }.items():
                    eccodes.codes_set(handle, key, value)
                eccodes.codes_set_values(handle, data[name].values[step].astype("f8").ravel())
                eccodes.codes_write(handle, out)


def open_with_xarray(path: Path) -> None:
    """Without dask, which makes single steps slower, and without netCDF's cache, which would hold these few files."""
    warnings.simplefilter("ignore")
    netCDF4.set_chunk_cache(0)
    if path.suffix == ".grib":
        keys = [{"filter_by_keys": {"shortName": name}, "indexpath": ""} for name in NAMES]
        opened.extend(
            xr.open_dataset(path, engine="cfgrib", backend_kwargs=key, cache=False)[name]
            for name, key in zip(NAMES, keys)
        )
    elif path.suffix == ".zarr":
        opened.extend(xr.open_zarr(path, chunks=None)[name] for name in NAMES)
    else:
        opened.extend(
            xr.open_dataset(piece, cache=False)[name] for name in NAMES for piece in sorted(path.glob(name + "/*"))
        )


def read_with_xarray(step: int) -> float:
    pieces, sample = len(opened) // len(NAMES), np.empty((len(NAMES),) + opened[0].shape[-2:], "f4")
    for k, (mean, size, _) in enumerate(NAMES.values()):
        field = opened[k * pieces + step // (STEPS // pieces)][step % (STEPS // pieces)]
        np.subtract(field.values.squeeze()[::-1], mean, out=sample[k])
        sample[k] /= size
    return float(sample[0, 0, 0])


def xarray_rate(path: Path) -> float:
    with multiprocessing.get_context("spawn").Pool(CORES, open_with_xarray, (path,)) as pool:
        order = np.random.default_rng(0).permutation(STEPS).tolist()
        pool.map(read_with_xarray, order)
        start = time.perf_counter()
        pool.map(read_with_xarray, order * (EPOCHS - 1))
        return STEPS * (EPOCHS - 1) / (time.perf_counter() - start)


def bare_rate(path: Path) -> float:
    """Samples a second if each core did nothing but call climseg's own copy of the decoder on chunks in memory."""
    result, size = ctypes.create_string_buffer(4 * 721 * 1440), ctypes.c_size_t
    if path.suffix == ".zarr":
        version_2 = (path / ".zgroup").exists()
        library = ctypes.CDLL(system_library("blosc" if version_2 else "zstd"))
        chunks = [next(file for file in (path / name).rglob("0*") if file.is_file()).read_bytes() for name in NAMES]

        def decode(chunk: bytes) -> bool:
            if version_2:
                return bool(library.blosc_decompress_ctx(chunk, result, size(len(result)), 1) == len(result))
            return bool(library.ZSTD_decompress(result, size(len(result)), chunk, size(len(chunk))) == len(result))
    else:
        library = ctypes.CDLL(system_library("deflate"))
        library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
        state = ctypes.c_void_p(library.libdeflate_alloc_decompressor())
        fields = [h5py.File(next(path.glob(name + "/*")))[name] for name in NAMES]
        chunks = [field.id.read_direct_chunk((0,) * field.ndim)[1] for field in fields]

        def decode(chunk: bytes) -> bool:
            return bool(
                library.libdeflate_zlib_decompress(state, chunk, size(len(chunk)), result, size(len(result)), None) == 0
            )

    start = time.perf_counter()
    assert all(map(decode, chunks * 10))
    return CORES * 10 / (time.perf_counter() - start)


def system_library(name: str) -> str:
    linked = subprocess.check_output(["ldd", str(shutil.which("climseg-train"))], text=True)
    return str(re.findall(rf"=> (\S*/lib{name}\.so\S*)", linked)[0])


def run(*command: object) -> tuple[str, float, float]:
    """Its output, seconds and peak MiB."""
    start = time.perf_counter()
    words = ["time", "--format=%M", "--output=peak", *map(str, command)]
    output = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout
    return output, time.perf_counter() - start, int(Path("peak").read_text()) / 1024


def climseg_rate(path: Path) -> float:
    """Over all epochs but the first. It also reads the labels, which the peer is spared."""
    shutil.rmtree("output", ignore_errors=True)
    data = ["--datadir-train", path, "labels.nc", "--recursive", "--channels", *CHANNELS]
    output = run("climseg-train", "--disable-training", "--epochs", EPOCHS, "--read-threads", CORES, *data)[0]
    epochs = [line.split() for line in output.splitlines() if line.startswith("COMPLETED: reading")][1:]
    return sum(float(words[8]) for words in epochs) / sum(float(words[-2]) for words in epochs)


def throughput() -> None:
    data = weather(STEPS, 721, 1440)
    data[["LABELS"]].to_netcdf("labels.nc")
    fields = data.drop_vars("LABELS")
    chunks = {name: {"chunks": (1,) + data[name].shape[1:]} for name in NAMES}
    writers: dict[str, Callable[[Path], object]] = {
        "tree": lambda path: write_tree(fields, path, 12),
        "blosc-2.zarr": lambda path: fields.to_zarr(path, zarr_format=2, encoding=chunks),
        "zstd-3.zarr": lambda path: fields.to_zarr(path, zarr_format=3, encoding=chunks),
        "simple-1.grib": lambda path: write_grib(fields, path, "grid_simple"),
        "ccsds-2.grib": lambda path: write_grib(fields, path, "grid_ccsds"),
    }
    print(f"721 x 1440 x 4 in random order, {CORES} cores: median (range) of {ROUNDS} rounds")
    for name, write in writers.items():
        path = Path(name)
        write(path)
        own, peer = zip(*[(climseg_rate(path), xarray_rate(path)) for _ in range(ROUNDS)])
        print(
            f"{name}: {spread(list(own))} samples a second, {spread([a / b for a, b in zip(own, peer)])} times xarray"
        )
        if path.is_dir():
            print(f"  {spread([climseg_rate(path) / bare_rate(path) for _ in range(ROUNDS)])} times the bare decoder")
        path.unlink() if path.is_file() else shutil.rmtree(path)


def write_many(folder: Path, files: int, steps_a_file: int) -> None:
    """Copies of one classic file for each variable, with other times written into them."""
    data = weather(steps_a_file, 5, 8)
    hours = 6.0 * np.arange(steps_a_file)
    data["time"] = ("time", hours + 0.5, {"units": "hours since 2001-01-01"})
    for name in NAMES:
        content = bytes(data[[name]].to_netcdf(engine="scipy"))
        for number in range(files // len(NAMES)):
            path = folder / name / f"{number // 100:03d}" / f"{name}-{number:06d}.nc"
            path.parent.mkdir(parents=True, exist_ok=True)
            later = hours + 6 * steps_a_file * number
            path.write_bytes(content.replace((hours + 0.5).astype(">f8").tobytes(), later.astype(">f8").tobytes()))


def start() -> None:
    for files in (1000, 10000, 100000):
        write_many(Path("many"), files, 124)
        runs = [run("climseg-data", "info", "many", "--recursive", "--channels", *CHANNELS) for _ in range(1 + ROUNDS)]
        assert f"Samples: {files // 4 * 124}\n" in runs[-1][0]
        print(
            f"{files} files of 124 steps: {runs[0][1]:.2f} s at first, then {spread([seconds for _, seconds, _ in runs[1:]])} s",
            end="",
        )
        print(f" and {runs[-1][2]:.0f} MiB")
        shutil.rmtree("many")


def growth() -> None:
    for steps in (40, 400):
        data = weather(steps, 181, 360).drop_vars("LABELS")
        write_tree(data, Path("tree"), 10)
        data.to_zarr("x.zarr", mode="w", encoding={name: {"chunks": (1,) + data[name].shape[1:]} for name in NAMES})
        write_grib(data, Path("x.grib"), "grid_simple")
        for path in ("tree", "x.zarr", "x.grib"):
            _, seconds, memory = run("climseg-data", "stats", path, "--recursive", "--output", "statistics.h5")
            print(f"stats of {steps} steps in {path}: {seconds:.2f} s, {memory:.0f} MiB")
        shutil.rmtree("tree")


def remapping() -> None:
    for points in (100000, 1000000):
        index = np.arange(points) + 0.5
        lat, lon = np.degrees(np.arcsin(1 - 2 * index / points)), index * 137.50776405 % 360
        xr.Dataset({"TMQ": ("ncol", np.float32(30 + lat / 4)), "lat": ("ncol", lat), "lon": ("ncol", lon)}).to_netcdf(
            "mesh.nc"
        )
        runs = [run("climseg-data", "check", "mesh.nc") for _ in range(ROUNDS)]
        grid = re.findall(r"Grid: (\d+ x \d+)", run("climseg-data", "info", "mesh.nc")[0])[0]
        print(
            f"{points} columns to {grid}, from launch to exit: {spread([seconds for _, seconds, _ in runs])} s, {runs[0][2]:.0f} MiB"
        )


def main() -> None:
    warnings.simplefilter("ignore")
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve()}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        os.environ["XDG_CACHE_HOME"] = work
        for part in (throughput, start, growth, remapping):
            if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                part()


if __name__ == "__main__":
    main()

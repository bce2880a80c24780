"""The Python package against climseg-predict, in the folder of python.sh."""

import contextlib
import importlib.util
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import warnings

import climseg
import h5py
import netCDF4
import numpy as np
import xarray as xr

if HAS_TORCH := bool(importlib.util.find_spec("torch")):
    import torch

    torch.nn.Conv2d(3, 8, 3)(torch.ones(1, 3, 64, 64))

warnings.simplefilter("ignore", climseg.DataWarning)
WEATHER = xr.load_dataset("weather.nc").drop_vars("LABELS")
MODEL = climseg.Model("a/model.h5", backend="cpu")


@contextlib.contextmanager
def raises(kind, words):
    try:
        yield
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__} of {words}")


def expect_as_program(dataset, model=MODEL, options=("--model", "a/model.h5"), encoding=None):
    """In memory, and as xarray opens a file of it."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        dataset.to_netcdf(f"{folder}/in.nc", encoding=encoding)
        command = ["climseg-predict", "--backend=cpu", "--probabilities", "--datadir", f"{folder}/in.nc", *options]
        subprocess.run([*command, "--output", f"{folder}/out"], check=True, stdout=subprocess.DEVNULL)
        expected = xr.load_dataset(f"{folder}/out/in.mask.nc", mask_and_scale=False)
        for given in (
            xr.load_dataset(f"{folder}/in.nc"),
            xr.open_dataset(f"{folder}/in.nc"),
            xr.open_dataset(f"{folder}/in.nc", decode_cf=False),
        ):
            found = model.predict(given)
            given.close()
            assert np.array_equal(found.LABELS.squeeze(), expected.LABELS.squeeze())
            assert np.allclose(found.probability.squeeze(), expected.probability.squeeze(), 0, 1e-5, equal_nan=True)
    return model.predict(dataset)


def test_names_units_and_orientation():
    plain = expect_as_program(WEATHER)
    assert set(np.unique(plain.LABELS)) == {0, 1, 2}
    assert plain.LABELS.dims == ("time", "lat", "lon")
    assert plain.time.equals(WEATHER.time)

    other = WEATHER.rename(TMQ="prw", V850="va", lat="latitude", lon="longitude")
    other["prw"] = (other.prw / 10).assign_attrs(units="cm")
    level = xr.Variable("plev", [85000.0, 50000.0], {"units": "Pa"})
    other["va"] = xr.concat([other.va, other.va * 0], "plev").transpose("time", ...).assign_coords(plev=level)
    other = other.isel(latitude=slice(None, None, -1)).roll(longitude=36, roll_coords=True)
    other["longitude"] = ("longitude", (other.longitude.values + 180) % 360 - 180, other.longitude.attrs)
    found = expect_as_program(other).probability
    found = found.assign_coords(longitude=found.longitude % 360).sortby(["latitude", "longitude"])
    assert np.allclose(found, plain.probability, 0, 1e-4)

    assert np.array_equal(MODEL.predict(WEATHER.transpose("time", "lon", "lat")).LABELS, plain.LABELS)
    assert MODEL.predict(WEATHER.isel(time=2)).LABELS.equals(plain.LABELS.isel(time=2))
    assert list(MODEL.predict(WEATHER, probabilities=False)) == ["LABELS"]


def test_holes_packing_and_calendars():
    holed = WEATHER.copy(deep=True)
    holed.TMQ[1, 5:8, 9] = np.nan
    holed["time"] = xr.date_range("2001-02-29", periods=4, freq="D", calendar="360_day", use_cftime=True)
    packing = {"dtype": "int16", "scale_factor": 1 / 256, "add_offset": 32.0, "_FillValue": -32768}
    expect_as_program(holed, encoding={"TMQ": packing})
    with warnings.catch_warnings(), raises(climseg.DataWarning, "missing values"):
        warnings.simplefilter("error", climseg.DataWarning)
        MODEL.predict(holed)


def test_meshes_windows_and_options():
    columns = WEATHER.isel(lat=slice(1, -1)).stack(ncol=("lat", "lon")).reset_index("ncol")
    assert expect_as_program(columns).LABELS.dims == ("time", "lat", "lon")
    with climseg.Model("windowed/model.h5", backend="cpu") as model:
        assert model.window == 3
        expect_as_program(WEATHER, model, ["--model", "windowed/model.h5"])
    paths = ["a/model.h5", "b/model.h5"]
    model = climseg.Model(paths, backend="cpu", mirror=True, min_area=[1e6, 2e6], channels={"V850": "wind"})
    options = ["--model", *paths, "--mirror", "--min-area", "1e6", "2e6", "--channels", "V850=wind"]
    expect_as_program(WEATHER.rename(V850="wind"), model, options)


def test_exceptions():
    with raises(climseg.Error, "damaged.h5"):
        climseg.Model("damaged.h5")
    with raises(ValueError, "--mirror"):
        climseg.Model("a/model.h5", mirorr=True)
    with raises(climseg.Error, "V850"):
        MODEL.predict(WEATHER[["TMQ"]])
    with raises(TypeError, "ndarray"):
        MODEL.predict(WEATHER.TMQ.values)
    with raises(TypeError, "pickled"):
        pickle.dumps(MODEL)
    with climseg.Model("a/model.h5") as closed:
        assert closed.channels == ("TMQ", "V850")
    with raises(climseg.UsageError, "closed"):
        closed.predict(WEATHER)


def test_other_threads_run_meanwhile():
    """With so long an interval, a thread loses the GIL only where it gives it up."""
    inside, seen, stop = False, [], threading.Event()
    library = MODEL._library
    predict = library.climseg_predict

    def watched(*arguments):
        nonlocal inside
        inside = True
        status = predict(*arguments)
        inside = False
        return status

    def watch():
        while not stop.wait(1e-4):
            seen.append(inside)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    library.climseg_predict = watched
    threading.Thread(target=watch).start()
    try:
        assert any(MODEL.predict(WEATHER) and any(seen) for _ in range(200))
    finally:
        stop.set()
        library.climseg_predict = predict
        sys.setswitchinterval(interval)


def test_the_process_keeps_its_own_libraries():
    threads = HAS_TORCH and torch.get_num_threads()
    with h5py.File("a/model.h5") as file, netCDF4.Dataset("weather.nc") as weather:
        names = list(file)
        climseg.Model("a/model.h5", threads=3).predict(WEATHER)
        assert list(file) == names
        assert np.array_equal(weather["TMQ"][:], WEATHER.TMQ)
    with raises(OSError, "truncated"):
        h5py.File("damaged.h5")
    assert threads == (HAS_TORCH and torch.get_num_threads())
    with open("/proc/self/status") as status:
        caught = int(next(line for line in status if line.startswith("SigCgt")).split()[1], 16)
    assert not any(caught >> (number - 1) & 1 for number in (signal.SIGHUP, signal.SIGSEGV, signal.SIGTERM))


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
print(f"xarray {xr.__version__}, HDF5 {h5py.version.hdf5_version}, PyTorch {HAS_TORCH and torch.__version__}")

"""Reads and spoils the trainer's files with h5py and PIL. The first argument names a function below."""

import json
import math
import sys
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

CHANNELS = [0, 1, 2, 10]
TRAINING, VALIDATION = np.split(np.random.RandomState(12345).permutation(9), [7])


def read_samples(indices, name):
    paths = sorted(Path("data").glob("data-*.h5"))
    values = []
    for index in sorted(indices):
        with h5py.File(paths[index]) as file:
            values.append(file[name][...])
    return np.array(values)


def tensors(path, group="weights"):
    found = {}
    with h5py.File(path) as file:
        file[group].visititems(
            lambda name, item: found.update({name: item[...]}) if isinstance(item, h5py.Dataset) else None
        )
    return found


def model_layout(path):
    """Of common.sh's network, with batch normalisation."""
    units = {
        "stem": (4, 4, 3, 3),
        "down0/layer0": (4, 4, 3, 3),
        "down0/transition": (8, 8, 1, 1),
        "bottleneck/layer0": (4, 8, 3, 3),
        "up0/layer0": (4, 12, 3, 3),
    }
    plain = {"up0/transition": (4, 4, 3, 3), "head": (3, 16, 1, 1)}
    expected = {}
    for name, shape in (units | plain).items():
        expected[f"{name}/weight"] = shape
        for part in ["bias"] + ["gamma", "beta", "mean", "var"] * (name in units):
            expected[f"{name}/{part}"] = shape[:1]
    weights = tensors(path)
    assert {name: value.shape for name, value in weights.items()} == expected
    assert all(value.dtype == np.float32 for value in weights.values())
    fields = read_samples(TRAINING, "climate/data")[:, CHANNELS]
    with h5py.File(path) as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == ("climseg-model", 1)
        assert (file.attrs["split"], file.attrs["split_samples"]) == ("random", 9)
        assert list(file["channels/names"].asstr()) == ["TMQ", "U850", "V850", "PRECT"]
        assert list(file["channels/units"].asstr())[:3] == ["kg/m2", "m/s", "m/s"]
        np.testing.assert_allclose(file.attrs["grid_spacing"], [180 / 20, 360 / 30])
        np.testing.assert_array_equal(file["normalization/min"], fields.min((0, 2, 3)))
        np.testing.assert_array_equal(file["normalization/max"], fields.max((0, 2, 3)))


def pictures(output, epoch, logged_iou):
    """They show the validation labels north up, and predictions with the IoU that the log gives."""
    labels, predictions = (
        np.stack([np.asarray(Image.open(f"{output}/test_{kind}_epoch{epoch}_estep{i}_rank0.png")) for i in range(2)])
        for kind in ("label", "pred")
    )
    np.testing.assert_array_equal(labels, 100 * read_samples(VALIDATION, "climate/labels")[:, ::-1])
    classes = np.union1d(labels, predictions)
    ious = [((labels == c) & (predictions == c)).sum() / ((labels == c) | (predictions == c)).sum() for c in classes]
    assert math.isclose(np.mean(ious), float(logged_iou), rel_tol=1e-6), ious


def class_weights(power, *logged):
    counts = np.bincount(read_samples(TRAINING, "climate/labels").ravel(), minlength=len(logged))
    weights = np.array([count ** -float(power) if count else 0 for count in counts.astype(float)])
    np.testing.assert_allclose(np.array(logged, float), weights / weights.sum(), rtol=1e-5)


def average(model, decay, *steps):
    """The model's weights are the corrected exponential mean of those in the checkpoints of all steps."""
    shares = float(decay) ** np.arange(len(steps))[::-1]
    history = [tensors(path) for path in steps]
    for name, value in tensors(model).items():
        expected = np.average([weights[name] for weights in history], 0, shares)
        np.testing.assert_allclose(value, expected, rtol=1e-5, atol=1e-7, err_msg=name)


def rounded_step(dtype, initial, exact, rounded):
    """Every tensor moves as in float32. The head's gradient passes no ReLU, so its error shows the precision."""
    start, expected, found = tensors(initial), tensors(exact), tensors(rounded)
    errors = {n: np.linalg.norm(found[n] - expected[n]) / np.linalg.norm(expected[n] - start[n]) for n in start}
    assert all(error < 0.03 for error in errors.values()), errors
    unit = {"float16": 2**-11, "bfloat16": 2**-8}[dtype]
    assert unit / 8 < errors["head/weight"] < unit, errors


def joined_statistics(checkpoint):
    """The model has the mean of the ranks' own running statistics, weighted by their samples."""
    stored = np.sort(np.concatenate([v for n, v in tensors(checkpoint).items() if n.endswith(("mean", "var"))]))
    with h5py.File(checkpoint) as file:
        ranks = file["training/rank_state"][...]
    samples, own = ranks[:, 1], ranks[:, -len(stored) :]
    assert np.abs(own[0] - own[1]).max() > 1e-4
    np.testing.assert_allclose(stored, np.sort(np.average(own, 0, samples)), rtol=1e-6)


def warm_start(donor, model):
    """From TMQ U850 V850 PRECT and three classes to V850 PSL TMQ and four."""
    old, new = tensors(donor), tensors(model)
    np.testing.assert_array_equal(new.pop("stem/weight")[:, [0, 2]], old["stem/weight"][:, [2, 0]])
    for name, value in new.items():
        np.testing.assert_array_equal(value[:3] if name.startswith("head") else value, old[name])


def weights_only(model, path):
    with h5py.File(path, "w") as file:
        for name, value in tensors(model).items():
            file[f"weights/{name}"] = value.astype(np.float64)


def training_attributes(checkpoint, *names):
    with h5py.File(checkpoint) as file:
        print(*(file["training"].attrs[name] for name in names))


def set_value(path, name, value):
    with h5py.File(path, "r+") as file:
        file[name][(0,) * file[name].ndim] = float(value)


def unlabel(*paths):
    for path in paths:
        with h5py.File(path, "r+") as file:
            file["climate/labels"][...] = np.int8(-1).astype(file["climate/labels"].dtype)


def spoil_fields(path):
    """Leaves a file whose header is sound, but whose fields cannot be inflated."""
    with h5py.File(path, "r+") as file:
        fields = file["climate"].pop("data")[...]
        dataset = file["climate"].create_dataset("data", data=fields, chunks=fields.shape, compression="gzip")
        dataset.id.write_direct_chunk((0, 0, 0), b"not a deflated stream")


def benchmark(path, samples_a_step):
    result = json.loads(Path(path).read_text())
    for part in (result["train"], result["predict"]):
        assert 0 < part["latency_p50_s"] <= part["latency_p90_s"] <= part["latency_p99_s"]
        assert math.isclose(part["samples_per_s"] * part["latency_mean_s"], int(samples_a_step), rel_tol=1e-6)
    # The small preset trains with 0.169 TFLOP on 768 x 1152 pixels, and predicts with a third of that.
    work = 0.169 * math.prod(result["grid"]) / (768 * 1152)
    for part, share in ((result["train"], 1), (result["predict"], 1 / 3)):
        assert math.isclose(part["tflops"] / part["samples_per_s"], share * work, rel_tol=0.02)


globals()[sys.argv[1]](*sys.argv[2:])

"""Writes ClimateNet folders with PyTorch, and compares what climseg makes of them with the peer."""

import json
import os
import subprocess
import sys
from collections import OrderedDict
from pathlib import Path

import cgnet
import h5py
import numpy as np
import torch
import torch.nn.functional as F

FIELDS = {"tmq": {"mean": 19, "std": 16.0}, "PSL": {"mean": 100800.0, "std": 1400.0}}
LABELS = ["Background", "Tropical Cyclone", "Atmospheric River"]


def save(name, content, labels=LABELS, **options):
    Path(name).mkdir()
    torch.save(content, f"{name}/weights.pth", **options)
    Path(name, "config.json").write_text(json.dumps({"architecture": "cgnet", "fields": FIELDS, "labels": labels}))


def normalised(fields, statistics):
    mean, deviation = (np.float32([entry[key] for entry in statistics.values()]) for key in ("mean", "std"))
    return torch.from_numpy((fields - mean[:, None, None]) / deviation[:, None, None])


def own_logits(folder, fields):
    fields.tofile("fields.bin")
    program = Path(os.environ["CLIMSEG_BUILD"], "tests/models/logits")
    subprocess.run([program, folder, *map(str, fields.shape[1:]), "fields.bin", "logits.bin"], check=True)
    return np.fromfile("logits.bin", np.float32).reshape(-1, *fields.shape[1:])


def as_views(weights):
    """One storage for all, with every tensor at an offset and transposed."""
    floats = {name: tensor for name, tensor in weights.items() if tensor.is_floating_point()}
    storage, views, start = torch.zeros(1 + sum(map(torch.numel, floats.values()))), {}, 1
    for name, tensor in floats.items():
        view = storage[start:start + tensor.numel()].view(tensor.shape[::-1])
        views[name] = view.permute(*reversed(range(tensor.ndim))).copy_(tensor)
        start += tensor.numel()
    return views


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("made-by-pickle",)


def formats():
    torch.manual_seed(0)
    weights = OrderedDict(cgnet.random_weights(2, 3))
    weights._metadata = {"": {"version": 1}}
    fields = np.random.default_rng(0).normal([[[19]], [[100800]]], [[[16]], [[1400]]], (2, 37, 51)).astype(np.float32)
    # Running statistics that fit the input let it reach the logits.
    training = {name: tensor.detach().requires_grad_(name.endswith("bn.weight")) for name, tensor in weights.items()}
    with torch.no_grad():
        for _ in range(60):
            cgnet.forward(training, normalised(fields, FIELDS)[None])

    def check(name, content, used=weights, classes=(0, 1, 2), **options):
        save(name, content, **options)
        used = {key: tensor.float() for key, tensor in used.items()}
        expected = cgnet.forward(used, normalised(fields, FIELDS)[None])[0].numpy()
        logits = own_logits(name, fields)
        difference = np.abs(logits[list(classes)] - expected).max()
        assert np.ptp(expected[0]) > 1 and difference < 1e-4, (name, difference, np.ptp(expected))
        for absent in set(range(len(logits))) - set(classes):
            assert (logits[absent] < expected.max(axis=0) - 29).all(), name

    legacy = {"_use_new_zipfile_serialization": False}
    check("zip", weights)
    check("legacy", weights, **legacy)
    check("views", as_views(weights))
    check("legacy-views", as_views(weights), **legacy)
    wrapped = {f"module.{name}": torch.nn.Parameter(tensor, requires_grad=False) for name, tensor in weights.items()}
    optimizer = {"state": {0: {"m": torch.ones(3)}}, "groups": [{"lr": 0.1, "betas": (0.9, 0.99), "decay": None}]}
    check("checkpoint", {"step": 2**40, "epoch": -3, "model": wrapped, "optimizer": optimizer})
    for name, dtype in (("half", torch.half), ("bfloat", torch.bfloat16), ("double", torch.double)):
        rounded = {key: tensor.to(dtype) for key, tensor in weights.items()}
        check(name, rounded, rounded)
    check("reordered", weights, classes=(2, 0, 1), labels=["ARs", "background", "TC"])
    check("fronts", weights, classes=(0, 3, 2), labels=["Background", "Front", "atmospheric_river"])
    two = weights | {"classifier.0.conv.weight": weights["classifier.0.conv.weight"][:2]}
    check("rivers", two, two, classes=(0, 2), labels=["Background", "Atmospheric River"])

    save("code", weights | {"extra": MakesFolder()})
    save("module", torch.nn.Linear(2, 3))
    save("protocol4", weights, pickle_protocol=4)
    save("lacking", {name: tensor for name, tensor in weights.items() if name != "level3.7.F_sur.conv.weight"})
    save("surplus", weights | {"level3.20.conv1x1.conv.weight": torch.ones(1)})
    save("shape", weights | {"level2_0.F_glo.fc.0.weight": weights["level2_0.F_glo.fc.0.weight"].T})
    save("nan", weights | {"b1.bn.bias": weights["b1.bn.bias"] * torch.nan})
    save("two-outputs", two)


def published(path, *folders):
    lat, lon = np.linspace(-90, 90, 768), np.arange(1152) * 360 / 1152
    for folder in folders:
        statistics = json.loads(Path(folder, "config.json").read_text())["fields"]
        with h5py.File(path) as file:
            fields = np.stack([file[name][0][::-1] for name in statistics])
        rows, columns = np.linspace(-90, 90, fields.shape[1]), np.arange(fields.shape[2]) * 360 / fields.shape[2]
        fields = np.apply_along_axis(lambda row, x=columns: np.interp(lon, x, row, period=360), 2, fields)
        fields = np.apply_along_axis(lambda column, y=rows: np.interp(lat, y, column), 1, fields).astype(np.float32)
        weights = torch.load(Path(folder, "weights.pth"), map_location="cpu", weights_only=True)
        expected = cgnet.forward(weights, normalised(fields, statistics)[None])[0].numpy()
        difference = np.abs(own_logits(folder, fields) - expected).max()
        print(Path(folder).name, difference, np.bincount(expected.argmax(axis=0).ravel()))
        assert difference < 1e-3 and expected.max() > 5


def cut_to_rivers(folder):
    weights = torch.load(Path(folder, "weights.pth"), map_location="cpu", weights_only=True)
    weights["classifier.0.conv.weight"] = weights["classifier.0.conv.weight"][::2]
    save("rivers", weights)
    config = json.loads(Path(folder, "config.json").read_text()) | {"labels": ["Background", "Atmospheric River"]}
    Path("rivers/config.json").write_text(json.dumps(config))


def start():
    """Each channel stays on one side of PReLU's corner, where rounding would make the gradient jump."""
    torch.manual_seed(1)
    weights = cgnet.random_weights(2, 3)
    for name, tensor in weights.items():
        if name.endswith("bn.weight"):
            tensor /= 8
        elif name.endswith("bn.bias"):
            tensor += torch.where(torch.arange(len(tensor)) % 3 == 1, -1.5, 1.5)
    save("start", weights)


def step(data, rate, *outputs):
    """Each output took one step of plain gradient descent on all of `data`, from the folder `start`."""
    first = torch.load("start/weights.pth")
    first = {name: tensor.double() for name, tensor in first.items() if tensor.is_floating_point()}
    weights = {name: tensor.clone().requires_grad_("running" not in name) for name, tensor in first.items()}
    files = [h5py.File(path)["climate"] for path in sorted(Path(data).glob("data-*.h5"))]
    fields = torch.stack([normalised(file["data"][[0, 7]], FIELDS) for file in files]).double()
    labels = torch.from_numpy(np.stack([file["labels"][...] for file in files]).astype(np.int64))
    F.cross_entropy(cgnet.forward(weights, fields), labels.view(len(files), *fields.shape[2:])).backward()
    changes = {name: -float(rate) * tensor.grad if tensor.requires_grad else tensor - first[name]
               for name, tensor in weights.items()}
    roles = {"bn.weight": "bn/gamma", "bn.bias": "bn/beta", "bn.running_mean": "bn/mean",
             "bn.running_var": "bn/var", "act.weight": "act/slope"}
    for output in outputs:
        stored, worst = h5py.File(f"{output}/model.h5")["weights"], 0.0
        for name, change in changes.items():
            *module, part, role = name.split(".")
            own = stored[".".join([*module, roles.get(f"{part}.{role}", f"{part}/{role}")])][...]
            # The floor is for the weights' own last bits.
            error = (torch.from_numpy(own) - first[name] - change).norm() / (change.norm() + 1e-4 * first[name].norm())
            worst = max(worst, float(error))
        print(output, worst)
        assert worst < 5e-3


if __name__ == "__main__":
    commands = {"formats": formats, "published": published, "cut-to-rivers": cut_to_rivers, "start": start, "step": step}
    commands[sys.argv[1]](*sys.argv[2:])

"""Exports networks from PyTorch, and compares what climseg makes of the files with PyTorch's logits.

Each argument is NETWORK:EXPORTER:GRID, where the exporter is script or dynamo, and the grid fixed or open.
"""

import importlib
import logging
import sys
import warnings
from dataclasses import replace

import cgnet
import numpy as np
import tiramisu
import torch
from torch import nn
from torch.nn import functional
from with_onnx import logits_of

TOLERANCE = 1e-4  # of the largest logit


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, fields):
        return self.function(fields)


class Mixed(nn.Module):
    """The idioms of networks that people write."""

    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.randn(4, 1, 1))
        self.stem = nn.Sequential(nn.Conv2d(4, 5, 3, padding=1, padding_mode="circular"), nn.PReLU(5), nn.BatchNorm2d(5))
        self.gate, self.up, self.head = nn.Linear(5, 5), nn.ConvTranspose2d(5, 5, 2, 2), nn.Conv2d(15, 3, 1)
        self.stem[2].running_mean.normal_()

    def forward(self, fields):
        skip = self.stem((fields - self.mean) / 2)
        x = functional.max_pool2d(skip, 2)
        x = x * self.gate(x.mean((2, 3))).sigmoid()[:, :, None, None]
        spread = functional.adaptive_avg_pool2d(x, 1).view(x.size(0), -1, 1, 1).expand_as(skip)
        up = self.up(x)
        rows, columns = skip.size(2) - up.size(2), skip.size(3) - up.size(3)
        up = functional.pad(up, [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2])
        return self.head(torch.cat([up, spread, functional.interpolate(x, skip.shape[2:], mode="bilinear")], 1))


def peer(**changes):
    net = replace(tiramisu.Net(4, 4, (1, 2, 1), 4), **changes)
    weights = {name: values.detach() for name, values in tiramisu.init(net, 0, rough=True).items()}
    return Function(lambda fields: tiramisu.forward(net, weights, fields, False))


def random_cgnet():
    weights = cgnet.random_weights(4, 3)
    return Function(lambda fields: cgnet.forward(weights, fields))


def deeplab():
    module = importlib.import_module("deeplab")
    layers = module.Layers({})
    module.forward(layers, torch.zeros(1, 4, 32, 32))
    for name, values in layers.weights.items():
        if values.dim() != 4:
            values += 0.1 * torch.rand_like(values) + ("running_var" in name)
    return Function(lambda fields: module.forward(layers, fields))


# Each is exported on its first grid.
ANY_GRID = (21, 26), (34, 19)
NETWORKS = {
    "mixed": (Mixed, ANY_GRID),
    "tiramisu": (lambda: peer(batchnorm=True), ANY_GRID),
    "periodic": (lambda: peer(periodic=True), ANY_GRID),
    "unet": (lambda: peer(unet=True), ANY_GRID),
    "periodic-unet": (lambda: peer(unet=True, periodic=True), ((21, 25), (34, 20))),
    "cgnet": (random_cgnet, ((41, 50), (64, 45))),
    "deeplab": (deeplab, ((32, 48), (48, 16))),
}


def check(case):
    name, exporter, grid = case.split(":")
    make, grids = NETWORKS[name]
    torch.manual_seed(0)
    network, path, sides = make().eval(), f"{name}-{exporter}-{grid}.onnx", {}
    if grid == "open" and exporter == "dynamo":
        sides = {"dynamic_shapes": ({2: torch.export.Dim.AUTO, 3: torch.export.Dim.AUTO},)}
    elif grid == "open":
        sides = {"dynamic_axes": {"fields": {0: "batch", 2: "rows", 3: "columns"}}}
    example = (torch.randn(1, 4, *grids[0]),)
    torch.onnx.export(network, example, path, input_names=["fields"], dynamo=exporter == "dynamo", verbose=False, **sides)
    for size in grids:
        fields = torch.randn(1, 4, *size)
        expected = network(fields).detach().numpy().ravel()
        found = np.abs(logits_of(path, fields[0].numpy()) - expected).max() / np.abs(expected).max()
        print(f"{case} on {size[0]} x {size[1]}: {found:.1e}", flush=True)
        assert found <= TOLERANCE


warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
torch.set_num_threads(1)
for argument in sys.argv[1:]:
    check(argument)

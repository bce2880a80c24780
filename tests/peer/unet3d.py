"""The 3-D U-Net of doc/unet3d.md, from PyTorch's own 3-D layers. Tensors are (sample, channel, time, row, column)."""

import torch
from torch import nn
from torch.nn import functional


def middle_steps(x, reach):
    spare = max(x.shape[2] // 2 - reach, 0)
    return x[:, :, spare : x.shape[2] - spare]


class Unit(nn.Module):
    """`later` units follow it, so only so many steps on either side of the middle can reach the head."""

    def __init__(self, inputs, outputs, later, batchnorm, periodic, cuts):
        super().__init__()
        self.later, self.periodic, self.cuts = later, periodic, cuts
        self.filter = nn.Conv3d(inputs, outputs, 3, padding=(1, 1, 0 if periodic else 1), bias=not batchnorm)
        self.norm = nn.BatchNorm3d(outputs, eps=1e-3, momentum=0.01) if batchnorm else None

    def forward(self, x):
        x = self.filter(torch.cat([x[..., -1:], x, x[..., :1]], -1) if self.periodic else x)
        # Where nothing is cut, the result shows that the steps climseg leaves out do not matter.
        x = middle_steps(x, self.later) if self.norm or self.cuts else x
        return torch.relu(self.norm(x) if self.norm else x)


class UNet3d(nn.Module):
    """A periodic one needs a width that every level can halve."""

    def __init__(self, channels, classes, stem, blocks, batchnorm, periodic, cuts=False):
        super().__init__()
        self.blocks, self.layers = blocks, nn.ModuleDict()
        bottom, later = len(blocks) - 1, 2 * sum(blocks) - blocks[-1]
        levels = [*((f"down{i}", i) for i in range(bottom)), ("bottleneck", bottom)]
        for name, i in levels + [(f"up{i}", i) for i in reversed(range(bottom))]:
            if name.startswith("up"):
                self.layers[f"{name}/transition"] = nn.ConvTranspose3d(channels, stem << i, (1, 2, 2), (1, 2, 2))
                channels = 2 * (stem << i)
            for j in range(blocks[i]):
                later -= 1
                self.layers[f"{name}/layer{j}"] = Unit(channels, stem << i, later, batchnorm, periodic, cuts)
                channels = stem << i
        self.layers["head"] = nn.Conv3d(channels, classes, 1)

    def level(self, name, i, x):
        for j in range(self.blocks[i]):
            x = self.layers[f"{name}/layer{j}"](x)
        return x

    def forward(self, x):
        bottom, skips = len(self.blocks) - 1, []
        for i in range(bottom):
            skips.append(self.level(f"down{i}", i, x))
            x = functional.max_pool3d(skips[i], (1, 2, 2), ceil_mode=True)
        x = self.level("bottleneck", bottom, x)
        for i in reversed(range(bottom)):
            x = self.layers[f"up{i}/transition"](x)[..., : skips[i].shape[3], : skips[i].shape[4]]
            x = self.level(f"up{i}", i, torch.cat([x, middle_steps(skips[i], x.shape[2] // 2)], 1))
        return self.layers["head"](middle_steps(x, 0))[:, :, 0]

    def arrays(self):
        """Every parameter and running statistic, by its path in a model file."""
        for name, layer in self.layers.items():
            for role, tensor in getattr(layer, "filter", layer).named_parameters():
                yield f"{name}/{role}", tensor
            if norm := getattr(layer, "norm", None):
                tensors = (norm.weight, norm.bias, norm.running_mean, norm.running_var)
                yield from zip((f"{name}/{role}" for role in ("gamma", "beta", "mean", "var")), tensors)


def from_stored(array, like):
    """A stored filter is (out, time x in, rows, columns)."""
    tensor = torch.tensor(array[:], dtype=torch.float64)
    return tensor.unflatten(1, (like.shape[2], -1)).transpose(1, 2) if like.ndim == 5 else tensor


def load(file):
    """The network of an open model file."""
    sizes = {name: file.attrs[name].item() for name in ("input_channels", "classes", "stem", "batchnorm", "periodic")}
    network = UNet3d(channels=sizes.pop("input_channels"), blocks=file.attrs["blocks"].reshape(-1).tolist(), **sizes).double()
    with torch.no_grad():
        for path, tensor in network.arrays():
            tensor.copy_(from_stored(file["weights"][path], tensor))
    return network

"""Runs the graph of a climseg model file in PyTorch, in float64, as doc/network.md describes it."""

from types import SimpleNamespace

import numpy as np
import torch
from torch.nn import functional

AXES = ("row", "column")
WINDOW = ("kernel", "stride", "dilation", "before", "after", "wraps")


def random_key(key, part):
    for step in (1, part + 1):
        key = (key + 0x9E3779B97F4A7C15 * step) % 2**64
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        key = (key ^ key >> 27) * 0x94D049BB133111EB % 2**64
        key ^= key >> 31
    return key


def mix(bits):
    bits = (bits ^ bits >> 16) * np.uint32(0x7FEB352D)
    return (bits ^ bits >> 15) * np.uint32(0x846CA68B)


def kept_by_dropout(sample, stream, rate, shape):
    """climseg's random bits, for a sample whose key is its number."""
    key = random_key(sample, stream)
    pixels = np.arange(shape[1] * shape[2], dtype=np.uint32).reshape(1, *shape[1:])
    bits = mix(mix(pixels ^ np.uint32(key % 2**32)) + np.uint32(key >> 32))
    channels = np.arange(shape[0], dtype=np.uint32).reshape(-1, 1, 1)
    return mix(bits + channels * np.uint32(0x9E3779B9)) >= int(rate * 2**32)


def pad(node, x, value=0.0):
    for dim, before, after, wraps in zip((2, 3), node.before, node.after, node.wraps):
        if wraps:
            x = x.index_select(dim, torch.arange(-before, x.shape[dim] + after) % x.shape[dim])
        else:
            x = functional.pad(x, (0, 0, before, after) if dim == 2 else (before, after), value=value)
    return x


def by_channel(vector):
    return vector.view(1, -1, 1, 1)


class Network:
    def __init__(self, file):
        graph = file["graph"]
        self.parameters = {}
        file["weights"].visititems(self.take_parameter)
        inputs = iter(graph["inputs"][:])
        attributes = {name: values[:] for name, values in graph["attributes"].items()}
        self.nodes = []
        for index, count in enumerate(graph["input_count"][:]):
            given = {name: values[index].item() for name, values in attributes.items()}
            node = SimpleNamespace(inputs=[int(next(inputs)) for _ in range(int(count))])
            node.operation, node.weights = (graph[name].asstr()[index] for name in ("operation", "weights"))
            for name in WINDOW:
                setattr(node, name, [int(given.get(f"{axis}_{name}", 0)) for axis in AXES])
            for name in ("channels", "groups", "bias", "first_channel", "mode", "stream"):
                setattr(node, name, int(given.get(name, 0)))
            for name in ("epsilon", "momentum", "rate"):
                setattr(node, name, given.get(name, 0.0))
            self.nodes.append(node)

    def take_parameter(self, name, item):
        if hasattr(item, "shape"):
            trainable = name.rsplit("/")[-1] not in ("mean", "var")
            self.parameters[name] = torch.tensor(item[:], dtype=torch.float64, requires_grad=trainable)

    def __call__(self, fields, training):
        self.training, self.batch = training, len(fields)
        results = [fields]
        for node in self.nodes[1:]:
            results.append(getattr(self, node.operation)(node, *(results[i] for i in node.inputs)))
        return results[-1]

    def of(self, node, role):
        return self.parameters[f"{node.weights}/{role}"]

    def biased(self, node, x):
        return x + by_channel(self.of(node, "bias")) if node.bias else x

    def parameter(self, node):
        return by_channel(self.of(node, "value")).expand(self.batch, -1, 1, 1)

    def convolution(self, node, x):
        weight = self.of(node, "weight")
        return self.biased(node, functional.conv2d(pad(node, x), weight, None, node.stride, 0, node.dilation, node.groups))

    def transposed_convolution(self, node, x, like=None):
        y = functional.conv_transpose2d(x, self.of(node, "weight"), stride=node.stride, dilation=node.dilation)
        for dim, before, after, wraps in zip((2, 3), node.before, node.after, node.wraps):
            size = y.shape[dim] - before - after if like is None else like.shape[dim]
            places = torch.arange(y.shape[dim]) - before
            places = places % size if wraps else places
            kept = torch.nonzero((places >= 0) & (places < size))[:, 0]
            shape = [size if i == dim else side for i, side in enumerate(y.shape)]
            y = y.new_zeros(shape).index_add(dim, places[kept], y.index_select(dim, kept))
        return self.biased(node, y)

    def dense(self, node, x):
        return self.biased(node, functional.linear(x.movedim(1, 3), self.of(node, "weight")).movedim(3, 1))

    def batch_normalisation(self, node, x):
        parameters = (self.of(node, role) for role in ("mean", "var", "gamma", "beta"))
        return functional.batch_norm(x, *parameters, self.training, 1 - node.momentum, node.epsilon)

    def relu(self, node, x):
        return torch.relu(x)

    def prelu(self, node, x):
        return functional.prelu(x, self.of(node, "slope"))

    def sigmoid(self, node, x):
        return torch.sigmoid(x)

    def dropout(self, node, x):
        if not self.training:
            return x
        kept = np.stack([kept_by_dropout(i, node.stream, node.rate, x.shape[1:]) for i in range(len(x))])
        return x * torch.from_numpy(kept) / (1 - node.rate)

    def add(self, node, a, b):
        return a + b

    def multiply(self, node, a, b):
        return a * b

    def concatenate(self, node, *parts):
        return torch.cat(parts, 1)

    def slice(self, node, x):
        return x[:, node.first_channel : node.first_channel + node.channels]

    def pad_or_cut(self, node, x, like=None):
        size = [side + -side % step for side, step in zip(x.shape[2:], node.stride)] if like is None else like.shape[2:]
        return functional.pad(x, (0, size[1] - x.shape[3], 0, size[0] - x.shape[2]))

    def max_pool(self, node, x):
        return functional.max_pool2d(pad(node, x, -np.inf), node.kernel, node.stride)

    def average_pool(self, node, x):
        mean = functional.avg_pool2d(pad(node, x), node.kernel, node.stride)
        return mean if node.mode else mean / functional.avg_pool2d(pad(node, torch.ones_like(x)), node.kernel, node.stride)

    def global_average_pool(self, node, x):
        return x.mean((2, 3), keepdim=True)

    def resize(self, node, x, like=None):
        size = [side * factor for side, factor in zip(x.shape[2:], node.stride)] if like is None else like.shape[2:]
        if node.mode == 0:
            return functional.interpolate(x, size, mode="nearest")
        return functional.interpolate(x, size, mode="bilinear", align_corners=node.mode == 2)

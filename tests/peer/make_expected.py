"""Write what PyTorch computes, in float64, for tests/engine/test_peer.c: make_expected.py expected.h5

One group a network. Its tensors are joined in the bytewise order of their names. A dataset's attributes
say how it was made, so the C test has no list of its own.
"""

from __future__ import annotations

import sys
from dataclasses import replace

import h5py
import numpy as np
import torch
from tiramisu import Net, Optimizer, Weights, forward, init, loss

LOSSES = ["weighted", "ce", "focal", "jaccard", "ce-dice"]
FREQUENCIES = [0.7, 0.1, 0.2]
# name, LARC mode, rate, weight decay, clipped norm
OPTIMIZERS = [
    ("LARC-Adam", "clip", 0.01, 0.0, 0.0),
    ("LARC-RMSProp", "clip", 1.0, 0.01, 0.0),
    ("SGD", "clip", 0.1, 0.05, 0.0),
    ("Momentum", "clip", 0.1, 0.0, 0.05),
    ("RMSProp", "clip", 0.1, 0.0, 0.0),
    ("Adam", "clip", 0.01, 0.01, 0.0),
    ("AdamW", "clip", 0.01, 0.5, 0.0),
    ("LAMB", "clip", 0.02, 0.1, 0.0),
    ("LARC-SGD", "clip-lr", 0.05, 0.05, 0.1),
    ("LARC-Momentum", "scale", 2.0, 0.0, 0.0),
    ("LARC-AdamW", "scale", 0.01, 0.5, 0.0),
]

TINY = Net(channels=2, stem=3, blocks=(1, 2), growth=2)
UNET = Net(channels=2, stem=2, blocks=(2, 1, 1), unet=True)
# name: network, grid, losses, optimisers
CASES = {
    "plain": (TINY, (9, 11), LOSSES, OPTIMIZERS),
    "batchnorm": (replace(TINY, batchnorm=True), (8, 10), LOSSES, OPTIMIZERS[:2]),
    "periodic": (replace(TINY, periodic=True), (7, 10), LOSSES, OPTIMIZERS[:2]),
    "batchnorm-periodic": (replace(TINY, batchnorm=True, periodic=True), (9, 11), LOSSES, OPTIMIZERS),
    "three-levels": (replace(TINY, blocks=(2, 1, 1), periodic=True), (11, 13), LOSSES[:1], OPTIMIZERS[:1]),
    "5x5": (replace(TINY, k=5), (11, 9), LOSSES[:1], OPTIMIZERS[:1]),
    "5x5-batchnorm-periodic": (
        replace(TINY, k=5, batchnorm=True, periodic=True),
        (9, 13),
        LOSSES[4:],
        OPTIMIZERS[:1],
    ),
    "unet": (UNET, (11, 13), LOSSES[:1], OPTIMIZERS[:1]),
    "unet-batchnorm-periodic": (replace(UNET, batchnorm=True, periodic=True), (10, 13), LOSSES[3:4], OPTIMIZERS[1:2]),
}


def joined(tensors: Weights) -> np.ndarray:
    return torch.cat([tensors[name].detach().flatten() for name in sorted(tensors)]).float().numpy()


def write_case(group: h5py.Group, net: Net, grid: tuple[int, int], losses: list, optimizers: list) -> None:
    def fresh() -> Weights:
        return init(net, 1, torch.float64, rough=True)

    generator = torch.Generator().manual_seed(2)
    fields = torch.rand(2, net.channels, *grid, generator=generator).double()
    labels = torch.randint(4, (2, *grid), generator=generator)
    labels[labels == 3] = 255
    labels[1][labels[1] == 1] = 0  # a sample that lacks a class

    group.attrs.update(sizes=[net.unet, net.channels, net.stem, net.growth, net.k, net.batchnorm, net.periodic, *grid])
    group.attrs.update(blocks=net.blocks, frequencies=FREQUENCIES)
    group.attrs["tensors"] = " ".join(f"{n}:{'x'.join(map(str, t.shape))}" for n, t in sorted(fresh().items()))
    group["fields"], group["labels"] = fields.float().numpy(), labels.to(torch.uint8).numpy()
    group["parameters"] = joined(fresh())
    for name, training in (("evaluation_logits", False), ("training_logits", True)):
        group[name] = forward(net, fresh(), fields, training).detach().float().numpy()

    for kind in losses:
        weights = fresh()
        value = loss(kind, forward(net, weights, fields, True), labels, FREQUENCIES)
        value.backward()
        group[f"gradient/{kind}"] = joined({n: w * 0 if w.grad is None else w.grad for n, w in weights.items()})
        group[f"gradient/{kind}"].attrs["loss"] = value.item()

    for name, mode, rate, decay, clip in optimizers:
        weights, optimizer = fresh(), Optimizer(name, rate, decay, mode)
        for _ in range(3):
            loss("weighted", forward(net, weights, fields, True), labels, FREQUENCIES).backward()
            optimizer.step(weights, clip)
        group[f"steps/{name}"] = joined(weights)
        group[f"steps/{name}"].attrs.update(larc_mode=mode, settings=[rate, decay, clip])


def main() -> None:
    with h5py.File(sys.argv[1], "w", libver=("v108", "v108")) as file:
        for name, case in CASES.items():
            write_case(file.create_group(name), *case)


if __name__ == "__main__":
    main()

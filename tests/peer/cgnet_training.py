"""ClimateNet's CGNet on deeplab.py's layers, which make their own weights, for timing a training step."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from deeplab import Layers
from torch import Tensor


def wrap(x: Tensor, halo: int) -> Tensor:
    return F.pad(x, [halo] * 4, mode="circular") if halo else x


def conv(do: Layers, name: str, x: Tensor, out: int, size: int, stride=1, dilation=1, groups=1) -> Tensor:
    kernel = do.kernel(f"{name}.conv.weight", out, x.shape[1] // groups, size, size)
    return F.conv2d(wrap(x, size // 2 * dilation), kernel, None, stride, 0, dilation, groups)


def activate(do: Layers, name: str, x: Tensor) -> Tensor:
    return F.prelu(do.norm(name, x, epsilon=1e-3), do.filled(f"{name}.act.weight", 0.25, x.shape[1]))


def unit(do: Layers, name: str, x: Tensor, out: int, size: int, stride: int = 1) -> Tensor:
    return activate(do, name, conv(do, name, x, out, size, stride))


def near_and_far(do: Layers, name: str, x: Tensor, dilation: int) -> Tensor:
    n = x.shape[1]
    return torch.cat([conv(do, f"{name}.{view}", x, n, 3, 1, d, n) for view, d in (("F_loc", 1), ("F_sur", dilation))], 1)


def dense(do: Layers, name: str, x: Tensor, out: int) -> Tensor:
    return F.linear(x, do.kernel(f"{name}.weight", out, x.shape[1]), do.filled(f"{name}.bias", 0.0, out))


def gate(do: Layers, name: str, x: Tensor) -> Tensor:
    hidden = dense(do, f"{name}.F_glo.fc.0", x.mean((2, 3)), 8).relu()
    return x * dense(do, f"{name}.F_glo.fc.2", hidden, x.shape[1]).sigmoid()[:, :, None, None]


def stage(do: Layers, name: str, x: Tensor, out: int, dilation: int, blocks: int) -> tuple[Tensor, Tensor]:
    """Returns its first and its last map."""
    down = f"{name}_0"
    x = near_and_far(do, down, unit(do, f"{down}.conv1x1", x, out, 3, 2), dilation)
    first = x = gate(do, down, conv(do, f"{down}.reduce", activate(do, down, x), out, 1))
    for index in range(blocks):
        block = f"{name}.{index}"
        views = near_and_far(do, block, unit(do, f"{block}.conv1x1", x, out // 2, 1), dilation)
        x = x + gate(do, block, activate(do, f"{block}.bn_prelu", views))
    return first, x


def forward(do: Layers, fields: Tensor, classes: int = 3) -> Tensor:
    half = F.avg_pool2d(wrap(fields, 1), 3, 2)
    quarter = F.avg_pool2d(wrap(half, 1), 3, 2)
    x = unit(do, "level1_0", fields, 32, 3, 2)
    x = unit(do, "level1_2", unit(do, "level1_1", x, 32, 3), 32, 3)
    first, last = stage(do, "level2", activate(do, "b1", torch.cat([x, half.to(x.dtype)], 1)), 64, 2, 2)
    x = activate(do, "bn_prelu_2", torch.cat([last, first, quarter.to(last.dtype)], 1))
    first, last = stage(do, "level3", x, 128, 4, 20)
    coarse = conv(do, "classifier.0", activate(do, "bn_prelu_3", torch.cat([first, last], 1)), classes, 1)
    return F.interpolate(coarse, fields.shape[2:], mode="bilinear")

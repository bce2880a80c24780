"""ClimateNet's CGNet in PyTorch, as plain functions of a state dict."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = Mapping[str, Tensor]

EPSILON = 1e-3


def wrap(x: Tensor, halo: int) -> Tensor:
    """Extend periodically in longitude and, as the weights were trained, in latitude."""
    return F.pad(x, [halo] * 4, mode="circular") if halo else x


def conv(w: Weights, name: str, x: Tensor, stride: int = 1, dilation: int = 1) -> Tensor:
    """Convolve without bias; kernel size and grouping follow from the kernel's shape."""
    kernel = w[f"{name}.conv.weight"]
    _, inputs_per_group, size, _ = map(int, kernel.shape)
    groups = int(x.shape[1]) // inputs_per_group
    return F.conv2d(wrap(x, size // 2 * dilation), kernel, None, stride, 0, dilation, groups)


def activate(w: Weights, name: str, x: Tensor) -> Tensor:
    """Batch norm, then a PReLU with one slope per channel. Weights that want gradients are in training."""
    stored = (w[f"{name}.bn.{key}"] for key in ("running_mean", "running_var", "weight", "bias"))
    training = w[f"{name}.bn.weight"].requires_grad
    return F.prelu(F.batch_norm(x, *stored, training=training, eps=EPSILON), w[f"{name}.act.weight"])


def unit(w: Weights, name: str, x: Tensor, stride: int = 1) -> Tensor:
    return activate(w, name, conv(w, name, x, stride))


def near_and_far(w: Weights, name: str, x: Tensor, dilation: int) -> Tensor:
    """Two depthwise views of x, adjacent and dilated, stacked in that order."""
    near = conv(w, f"{name}.F_loc", x)
    far = conv(w, f"{name}.F_sur", x, dilation=dilation)
    return torch.cat([near, far], dim=1)


def gate(w: Weights, name: str, x: Tensor) -> Tensor:
    """Scale each channel by a factor in (0, 1) computed from the means of the whole map."""
    fc = f"{name}.F_glo.fc"
    hidden = F.linear(x.mean(dim=(2, 3)), w[f"{fc}.0.weight"], w[f"{fc}.0.bias"]).relu()
    factor = F.linear(hidden, w[f"{fc}.2.weight"], w[f"{fc}.2.bias"]).sigmoid()
    return x * factor[:, :, None, None]


def stage(w: Weights, name: str, x: Tensor, dilation: int) -> tuple[Tensor, Tensor]:
    """Halve the map, then run the residual blocks. Returns the first and the last map."""
    down = f"{name}_0"
    x = near_and_far(w, down, unit(w, f"{down}.conv1x1", x, stride=2), dilation)
    first = x = gate(w, down, conv(w, f"{down}.reduce", activate(w, down, x)))
    count = len({key.split(".")[1] for key in w if key.startswith(f"{name}.")})
    for block in (f"{name}.{index}" for index in range(count)):
        views = near_and_far(w, block, unit(w, f"{block}.conv1x1", x), dilation)
        x = x + gate(w, block, activate(w, f"{block}.bn_prelu", views))
    return first, x


def forward(w: Weights, fields: Tensor) -> Tensor:
    """Normalised fields (batch, field, lat, lon) to logits (batch, class, lat, lon)."""
    half = F.avg_pool2d(wrap(fields, 1), 3, stride=2)
    quarter = F.avg_pool2d(wrap(half, 1), 3, stride=2)
    x = unit(w, "level1_0", fields, stride=2)
    x = unit(w, "level1_2", unit(w, "level1_1", x))
    x = activate(w, "b1", torch.cat([x, half], dim=1))
    first, last = stage(w, "level2", x, dilation=2)
    x = activate(w, "bn_prelu_2", torch.cat([last, first, quarter], dim=1))
    first, last = stage(w, "level3", x, dilation=4)
    x = activate(w, "bn_prelu_3", torch.cat([first, last], dim=1))
    coarse = conv(w, "classifier.0", x)
    return F.interpolate(coarse, fields.shape[2:], mode="bilinear", align_corners=False)


def random_weights(channels: int, classes: int) -> dict[str, Tensor]:
    """A state dict with ClimateNet's names and shapes."""
    w: dict[str, Tensor] = {}

    def add_filter(name: str, *shape: int) -> None:
        w[f"{name}.weight"] = torch.nn.init.kaiming_normal_(torch.empty(shape), nonlinearity="linear")

    def add_activation(name: str, width: int) -> None:
        for key, low, high in (("bn.weight", 0.5, 1), ("bn.bias", -0.2, 0.2), ("bn.running_mean", -0.2, 0.2),
                               ("bn.running_var", 0.5, 2), ("act.weight", -0.1, 0.5)):
            w[f"{name}.{key}"] = torch.empty(width).uniform_(low, high)
        w[f"{name}.bn.num_batches_tracked"] = torch.tensor(7)

    def add_unit(name: str, out: int, inputs: int, size: int) -> None:
        add_filter(f"{name}.conv", out, inputs, size, size)
        add_activation(name, out)

    def add_views_and_gate(name: str, viewed: int, gated: int) -> None:
        add_filter(f"{name}.F_loc.conv", viewed, 1, 3, 3)
        add_filter(f"{name}.F_sur.conv", viewed, 1, 3, 3)
        for layer, out, inputs in ((0, 8, gated), (2, gated, 8)):
            add_filter(f"{name}.F_glo.fc.{layer}", out, inputs)
            w[f"{name}.F_glo.fc.{layer}.bias"] = 0.1 * torch.randn(out)

    for index in range(3):
        add_unit(f"level1_{index}", 32, 32 if index else channels, 3)
    for level, junction, inputs, width, blocks in ((2, "b1", 32, 64, 2), (3, "bn_prelu_2", 128, 128, 20)):
        add_activation(junction, inputs + channels)
        down = f"level{level}_0"
        add_unit(f"{down}.conv1x1", width, inputs + channels, 3)
        add_activation(down, 2 * width)
        add_filter(f"{down}.reduce.conv", width, 2 * width, 1, 1)
        add_views_and_gate(down, width, width)
        for block in (f"level{level}.{index}" for index in range(blocks)):
            add_unit(f"{block}.conv1x1", width // 2, width, 1)
            add_activation(f"{block}.bn_prelu", width)
            add_views_and_gate(block, width // 2, width)
    add_activation("bn_prelu_3", 256)
    add_filter("classifier.0.conv", classes, 256, 1, 1)
    return w

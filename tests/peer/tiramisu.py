"""climseg's networks, losses and optimisers in PyTorch: a second opinion on numbers and speed."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Net:
    channels: int = 4
    stem: int = 48
    blocks: tuple[int, ...] = (3, 3, 4, 4, 7, 7, 10)
    growth: int = 16
    k: int = 3
    batchnorm: bool = False
    classes: int = 3
    dropout: float = 0.0
    periodic: bool = False
    unet: bool = False


PRESETS = {
    "deep": Net(dropout=0.2),
    "wide": Net(16, 64, (2, 2, 2, 4, 5), 32, 5, dropout=0.2),
    "small": Net(4, 16, (1, 2, 2, 2, 4), dropout=0.2),
    "unet": Net(4, 64, (2, 2, 2, 2, 2), dropout=0.2, unet=True),
}


def shapes(net: Net) -> dict[str, tuple[int, ...]]:
    out: dict[str, tuple[int, ...]] = {}

    def unit(name: str, cin: int, cout: int, k: int, norm: bool = net.batchnorm) -> None:
        out[f"{name}/weight"], out[f"{name}/bias"] = (cout, cin, k, k), (cout,)
        if norm:
            for part in ("gamma", "beta", "mean", "var"):
                out[f"{name}/{part}"] = (cout,)

    def block(name: str, c: int, layers: int) -> int:
        for j in range(layers):
            unit(f"{name}/layer{j}", c + j * net.growth, net.growth, net.k)
        return c + layers * net.growth

    def chain(name: str, c: int, level: int) -> int:
        for j in range(net.blocks[level]):
            unit(f"{name}/layer{j}", c, net.stem << level, net.k)
            c = net.stem << level
        return c

    if net.unet:
        c, bottom = net.channels, len(net.blocks) - 1
        for i in range(bottom + 1):
            c = chain(f"down{i}" if i < bottom else "bottleneck", c, i)
        for i in reversed(range(bottom)):
            out[f"up{i}/transition/weight"], out[f"up{i}/transition/bias"] = (c, c // 2, 2, 2), (c // 2,)
            c = chain(f"up{i}", c, i)
        unit("head", c, net.classes, 1, False)
        return out

    unit("stem", net.channels, net.stem, net.k)
    c, skips = net.stem, []
    for i, layers in enumerate(net.blocks[:-1]):
        c = block(f"down{i}", c, layers)
        skips.append(c)
        unit(f"down{i}/transition", c, c, 1)
    c = block("bottleneck", c, net.blocks[-1])
    for i in reversed(range(len(skips))):
        new = net.blocks[i + 1] * net.growth
        unit(f"up{i}/transition", new, new, 3, False)
        c = block(f"up{i}", new + skips[i], net.blocks[i])
    unit("head", c, net.classes, 1, False)
    return out


def trainable(name: str) -> bool:
    return not name.endswith(("/mean", "/var"))


def init(net: Net, seed: int, dtype: torch.dtype = torch.float32, rough: bool = False) -> Weights:
    """He-uniform filters; `rough` also moves the other tensors off their defaults, so that they matter."""
    gen, w = torch.Generator().manual_seed(seed), {}
    for name, shape in shapes(net).items():
        u = torch.rand(shape, generator=gen) * 2 - 1
        if name.endswith("weight"):
            t = u * math.sqrt(6 / math.prod(shape[1:]))
        else:
            t = float(name.endswith(("gamma", "var"))) + u * (0.2 if rough else 0)
        w[name] = t.to(dtype).requires_grad_(trainable(name))
    return w


def forward(net: Net, w: Weights, x: Tensor, train: bool) -> Tensor:
    def unit(name: str, x: Tensor, stride: int = 1) -> Tensor:
        p = w[f"{name}/weight"].shape[-1] // 2
        pad = (p, p)
        if net.periodic and p:
            x, pad = F.pad(x, (p, p, 0, 0), mode="circular"), (p, 0)
        bias = w[f"{name}/bias"]
        # Batch normalisation cancels the bias: its gradient would be rounding noise.
        y = F.conv2d(x, w[f"{name}/weight"], bias.detach() if net.batchnorm else bias, stride, pad)
        if net.batchnorm:
            stats = [w[f"{name}/{part}"] for part in ("mean", "var", "gamma", "beta")]
            y = F.batch_norm(y, *stats, train, 0.01, 1e-3)
        return F.dropout(F.relu_(y), net.dropout, train)

    def block(name: str, x: Tensor, layers: int) -> Tensor:
        for j in range(layers):
            x = torch.cat([x, unit(f"{name}/layer{j}", x)], 1)
        return x

    def chain(name: str, x: Tensor, layers: int) -> Tensor:
        for j in range(layers):
            x = unit(f"{name}/layer{j}", x)
        return x

    def rise(name: str, x: Tensor, skip: Tensor) -> Tensor:
        y = F.conv_transpose2d(x, w[f"{name}/weight"], None, 2)
        height, width = skip.shape[2:]
        up = y[:, :, :height, :width] + w[f"{name}/bias"].view(1, -1, 1, 1).to(y.dtype)
        if net.periodic:
            past_edge = torch.arange(width, y.shape[-1], device=y.device)
            up = up.index_add(3, past_edge % width, y[:, :, :height, width:])
        return torch.cat([up, skip], 1)

    level = chain if net.unet else block
    x, skips = x if net.unet else unit("stem", x), []
    for i, layers in enumerate(net.blocks[:-1]):
        skips.append(level(f"down{i}", x, layers))
        x = F.max_pool2d(skips[-1], 2, ceil_mode=True) if net.unet else unit(f"down{i}/transition", skips[-1], 2)
    x = level("bottleneck", x, net.blocks[-1])
    for i in reversed(range(len(skips))):
        new = x if net.unet else x[:, -net.blocks[i + 1] * net.growth :]
        x = level(f"up{i}", rise(f"up{i}/transition", new, skips[i]), net.blocks[i])
    return F.conv2d(x, w["head/weight"], w["head/bias"])


def loss(kind: str, logits: Tensor, labels: Tensor, frequencies: list[float]) -> Tensor:
    """Labels -1 and 255 mark unlabelled pixels. For inverse-sqrt weights, pass the frequencies' roots."""
    labelled = (labels != -1) & (labels != 255)
    known, labels = labelled.to(logits.dtype), labels * labelled
    logp = F.log_softmax(logits, 1)
    picked = logp.gather(1, labels[:, None])[:, 0]

    def mean(per_pixel: Tensor) -> Tensor:
        return ((per_pixel * known).sum((1, 2)) / known.sum((1, 2)).clamp(min=1)).mean()

    if kind == "weighted":
        inverse = logits.new_tensor([1 / f if f else 0.0 for f in frequencies])
        return mean(-(inverse / inverse.sum())[labels] * picked)
    if kind == "ce":
        return mean(-picked)
    if kind == "focal":
        return mean(-((1 - picked.exp()) ** 2) * picked.clamp(min=math.log(1e-8)))
    p = logp.exp() * known[:, None]
    y = F.one_hot(labels, logits.shape[1]).permute(0, 3, 1, 2) * known[:, None]
    both, total = (p * y).sum((2, 3)), (p + y).sum((2, 3))
    if kind == "jaccard":
        return 1 - (both / (total - both + 1e-7)).mean()
    if kind == "ce-dice":
        return mean(-picked) + 1 - ((2 * both + 1e-7) / (total + 1e-7)).mean()
    raise ValueError(kind)


class Optimizer:
    def __init__(self, name: str, lr: float, decay: float = 0.0, larc_mode: str = "clip") -> None:
        self.larc, self.name = name.startswith("LARC-"), name.removeprefix("LARC-")
        self.lr, self.decay, self.mode, self.t = lr, decay, larc_mode, 0
        self.m: Weights = {}
        self.v: Weights = {}

    @torch.no_grad()
    def step(self, weights: Weights, clip_norm: float = 0.0) -> None:
        self.t += 1
        grads = {n: torch.zeros_like(w) if w.grad is None else w.grad for n, w in weights.items() if trainable(n)}
        if clip_norm:
            norm = torch.stack([g.norm() for g in grads.values()]).norm()
            grads = {n: g * (clip_norm / norm).clamp(max=1) for n, g in grads.items()}
        for name, g in grads.items():
            w = weights[name]
            w.grad = None
            decay = self.decay if name.endswith("weight") else 0.0
            if self.name not in ("AdamW", "LAMB"):
                g = g + decay * w
            if self.larc:
                wn, gn = w.norm(), g.norm()
                r = torch.where((wn > 0) & (gn > 0), 0.002 * wn / gn, 1 / 16000)
                r = r / self.lr if self.mode == "clip-lr" else r
                g = g * (r if self.mode == "scale" else r.clamp(max=1))
            m = self.m.setdefault(name, torch.zeros_like(w))
            v = self.v.setdefault(name, torch.full_like(w, float(self.name == "RMSProp")))
            if self.name == "SGD":
                w -= self.lr * g
            elif self.name == "Momentum":
                w -= self.lr * m.mul_(0.9).add_(g)
            elif self.name == "RMSProp":
                w -= self.lr * g / (v.lerp_(g * g, 0.1) + 1e-10).sqrt()
            elif self.name == "LAMB":
                mean = m.lerp_(g, 0.1) / (1 - 0.9**self.t)
                square = v.lerp_(g * g, 0.001) / (1 - 0.999**self.t)
                u = mean / (square.sqrt() + 1e-6) + decay * w
                w -= self.lr * torch.where((w.norm() > 0) & (u.norm() > 0), w.norm() / u.norm(), 1) * u
            else:
                if self.name == "AdamW":
                    w -= self.lr * decay * w
                rate = self.lr * math.sqrt(1 - 0.999**self.t) / (1 - 0.9**self.t)
                w -= rate * m.lerp_(g, 0.1) / (v.lerp_(g * g, 0.001).sqrt() + 1e-8)

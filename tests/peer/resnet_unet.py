"""A U-Net on a ResNet-34 encoder (He et al. 2016), which climseg knows only as an ONNX file."""

import torch
from torch import nn
from torch.nn import functional


def normalised(inputs, outputs, kernel=3, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(normalised(inputs, outputs, 3, stride), nn.ReLU(), normalised(outputs, outputs))
        self.shortcut = normalised(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        return torch.relu(self.body(x) + self.shortcut(x))


class ResNetUNet(nn.Module):
    """The grid's sides must be multiples of 32."""

    def __init__(self, channels, classes):
        super().__init__()
        self.down = nn.ModuleList([nn.Sequential(normalised(channels, 64, 7, 2), nn.ReLU())])
        for inputs, width, count in (64, 64, 3), (64, 128, 4), (128, 256, 6), (256, 512, 3):
            pool = [nn.MaxPool2d(3, 2, 1)] if inputs == width else []
            self.down.append(nn.Sequential(*pool, *(Residual(width if i else inputs, width) for i in range(count))))
        self.up = nn.ModuleList(
            nn.Sequential(normalised(2 * width + skip, width), nn.ReLU(), normalised(width, width), nn.ReLU())
            for width, skip in ((256, 256), (128, 128), (64, 64), (32, 64), (16, 0))
        )
        self.head = nn.Conv2d(16, classes, 3, padding=1)

    def forward(self, x):
        skips = []
        for level in self.down:
            skips.append(level(skips[-1] if skips else x))
        x = skips.pop()
        for level in self.up:
            x = functional.interpolate(x, scale_factor=2.0)
            x = level(torch.cat([x, skips.pop()], 1) if skips else x)
        return self.head(x)

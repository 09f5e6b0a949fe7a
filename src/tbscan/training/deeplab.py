"""DeepLabv3+ (Chen et al. 2018) for lungs, on the paper's Xception or on a light backbone."""

import logging
from dataclasses import dataclass

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from tbscan.errors import TbscanError


@dataclass(frozen=True)
class Backbone:
    """`stages` picks timm's stride-4 map and the last map that is used."""

    timm_name: str
    stages: tuple[int, int]
    side: int
    rates: tuple[int, ...]
    width: int


BACKBONES = {
    "light": Backbone("mobilenetv2_100.ra_in1k", (1, 3), side=256, rates=(2, 4, 6), width=64),
    "xception": Backbone("legacy_xception.tf_in1k", (1, 4), side=512, rates=(6, 12, 18), width=256),
}


def pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def separable(inputs: int, outputs: int, rate: int = 1) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=rate, dilation=rate, groups=inputs, bias=False)
    return nn.Sequential(depthwise, *pointwise(inputs, outputs))


def imagenet_encoder(name: str, stages: tuple[int, ...], pretrained: bool) -> nn.Module:
    # timm warns that the classifier's weights go unused, which is the intent.
    logging.getLogger("timm").setLevel(logging.ERROR)
    try:
        return timm.create_model(name, pretrained, features_only=True, out_indices=stages)
    # Each download library has its own errors, and the remedy is the same.
    except Exception as error:
        raise TbscanError(
            f"Cannot get the ImageNet weights {name} ({type(error).__name__}). Try again with a "
            "network connection, or add --no-pretrained."
        ) from error


def as_imagenet(grey: Tensor) -> Tensor:
    """One channel from 0 to 1, to the three that ImageNet networks expect."""
    scaled = (grey - 0.45) / 0.225
    return torch.cat([scaled] * 3, dim=1).contiguous(memory_format=torch.channels_last)


class DeepLab(nn.Module):
    """Takes (films, 1, side, side) from 0 to 1; gives lung logits at a quarter of that size."""

    def __init__(self, backbone: Backbone, pretrained: bool) -> None:
        super().__init__()
        self.encoder = imagenet_encoder(backbone.timm_name, backbone.stages, pretrained)
        if "xception" in backbone.timm_name:
            _dilate_exit_flow(self.encoder.body)
        else:
            _lighten(self.encoder, freeze=pretrained)
        fine, coarse = self.encoder.feature_info.channels()
        width = backbone.width
        atrous = [separable(coarse, width, rate) for rate in backbone.rates]
        self.pyramid = nn.ModuleList([pointwise(coarse, width), *atrous])
        self.whole_image = nn.Sequential(nn.Conv2d(coarse, width, 1), nn.ReLU())
        self.join = pointwise(width * (len(self.pyramid) + 1), width)
        self.detail = pointwise(fine, width // 4)
        self.decode = nn.Sequential(
            separable(width + width // 4, width), separable(width, width), nn.Conv2d(width, 1, 1)
        )

    def forward(self, grey: Tensor) -> Tensor:
        fine, coarse = self.encoder(as_imagenet(grey))
        branches = [branch(coarse) for branch in self.pyramid]
        branches.append(self.whole_image(coarse.mean((2, 3), keepdim=True)).expand_as(branches[0]))
        context = self.join(torch.cat(branches, dim=1))
        context = functional.interpolate(context, fine.shape[2:], mode="bilinear")
        return self.decode(torch.cat([context, self.detail(fine)], dim=1))


def _dilate_exit_flow(xception: nn.Module) -> None:
    """Keep Xception's last map at stride 16, as the atrous rates assume."""
    xception.block12.skip.stride = (1, 1)
    xception.block12.rep[-1].stride = 1
    for layer in (xception.conv3.conv1, xception.conv4.conv1):
        layer.dilation = layer.padding = (2, 2)


def _lighten(mobilenet: nn.Module, freeze: bool) -> None:
    """Make MobileNetV2 quick to train on a CPU, where its wide early maps take most of the time."""
    early = [mobilenet.conv_stem, mobilenet.bn1, mobilenet.blocks[:3]]
    for layer in mobilenet.blocks[3:].modules():
        if isinstance(getattr(layer, "act", None), nn.ReLU6):
            layer.act = nn.ReLU(inplace=True)
    for part in early:
        part.requires_grad_(not freeze)

"""One member of the lesion detector: MobileNetV2's stride-16 blocks under a small head."""

import safetensors.torch
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from tbscan.nets.imagenet import ARCHITECTURES
from tbscan.nets.weights import read_weights, weights_folder
from tbscan.xray.backbone import NETWORK
from tbscan.xray.detector import SILENT

WIDTH = 64
# The blocks after which the head takes a map, and those maps' channels.
TAPS = {2: 64, 6: 96}
FINE_CHANNELS = 32


class Folded(nn.Module):
    """A convolution with its batch norm fixed and folded in, which halves the time of training."""

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        scale = (norm.weight / (norm.running_var + norm.eps).sqrt()).detach()
        self.weight = convolution.weight
        self.bias = nn.Parameter((norm.bias - norm.running_mean * scale).detach())
        self.register_buffer("scale", scale.view(-1, 1, 1, 1))
        self.shape = convolution.stride, convolution.padding, 1, convolution.groups

    def forward(self, maps: Tensor) -> Tensor:
        weight = self.weight * self.scale
        if self.training and weight.shape[-1] == 1:
            # On one thread, a matrix product is much quicker than torch's 1 x 1 convolution.
            return functional.linear(maps.movedim(1, -1), weight.flatten(1), self.bias).movedim(
                -1, 1
            )
        return functional.conv2d(maps, weight, self.bias, *self.shape)


class Bottleneck(nn.Module):
    def __init__(self, published: nn.Module) -> None:
        super().__init__()
        self.expand = Folded(published.conv_pw, published.bn1)
        self.mix = Folded(published.conv_dw, published.bn2)
        self.project = Folded(published.conv_pwl, published.bn3)
        self.residual = published.has_skip

    def forward(self, maps: Tensor) -> Tensor:
        change = self.project(self.mix(self.expand(maps).relu()).relu_())
        return maps + change if self.residual else change


class LesionNetwork(nn.Module):
    """Takes `detector_input`s, and gives a logit for each of their cells."""

    def __init__(self) -> None:
        super().__init__()
        published = timm.create_model("mobilenetv2_100")
        weights = read_weights(ARCHITECTURES[NETWORK].weights, weights_folder(), NETWORK)
        published.load_state_dict(safetensors.torch.load(weights))
        self.blocks = nn.ModuleList(
            Bottleneck(block) for stage in published.blocks[3:5] for block in stage
        )
        channels = FINE_CHANNELS + sum(TAPS.values())
        self.level = nn.Sequential(nn.BatchNorm2d(channels, affine=False), nn.Dropout2d(0.1))
        self.join = nn.Conv2d(channels + 3, WIDTH, 1)
        self.other_side = nn.Conv2d(WIDTH, WIDTH, 1)
        self.context = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(WIDTH, WIDTH, 3, padding=rate, dilation=rate, groups=WIDTH),
                nn.Conv2d(WIDTH, WIDTH, 1),
                nn.ReLU(),
            )
            for rate in (1, 2, 4)
        )
        self.mark = nn.Conv2d(WIDTH, 1, 1)
        nn.init.constant_(self.mark.bias, -3)

    def forward(self, cells: Tensor) -> Tensor:
        maps, lungs = cells.split([FINE_CHANNELS, 1], dim=1)
        maps = maps.contiguous(memory_format=torch.channels_last)
        taps = [functional.avg_pool2d(maps, 2)]
        for place, block in enumerate(self.blocks):
            maps = block(maps)
            taps += [maps] * (place in TAPS)
        place = _anatomy(functional.avg_pool2d(lungs, 2))
        hidden = self.join(torch.cat([self.level(torch.cat(taps, dim=1)), place], dim=1)).relu()
        # Readers judge an apex by the other apex.
        hidden = hidden + self.other_side(functional.avg_pool2d(hidden, 3, 1, 1).flip(3))
        for layer in self.context:
            hidden = hidden + layer(hidden)
        logits = functional.interpolate(self.mark(hidden), scale_factor=2, mode="bilinear")
        return (SILENT + (logits - SILENT) * near_lungs(lungs))[:, 0]


def near_lungs(lungs: Tensor) -> Tensor:
    """1 in and around the lungs, where the pleura and apices are, fading to 0 further out."""
    return (8 * functional.avg_pool2d(lungs, 7, 1, 3)).clamp(max=1)


def _anatomy(lungs: Tensor) -> Tensor:
    """For each cell: how much of it is lung, how far down it is, and how far from the middle."""
    steps = torch.linspace(-1, 1, int(lungs.shape[-1]))
    zero = torch.zeros_like(lungs)
    channels = torch.cat([2 * lungs - 1, zero + steps[:, None], zero + 2 * steps.abs() - 1], dim=1)
    return channels.contiguous(memory_format=torch.channels_last)

"""Trains the chest network that ships as `tbscan/ct/chest.onnx`.

python -m tbscan.training.ct_network DATA/ct src/tbscan/ct/chest.onnx
"""

import sys
from collections import deque
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import nn
from torch.nn import functional

from tbscan.ct.network_input import CLASSES, INPUT_CHANNELS
from tbscan.io.atomic import write_atomically
from tbscan.training.ct_labels import TrainingScan
from tbscan.training.ct_painting import COLUMNS, ROWS, Painter
from tbscan.training.ct_scans import load_training_scans
from tbscan.training.loop import Progress, export, optimise

STEPS = 9000
_BATCH = 12
_WIDTHS = (24, 40, 64, 96)
_REPLAYED = 1200


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class ChestNet(nn.Module):
    """A U-Net that keeps no features at full size, where most of the time would go."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                _block(inputs, width, 4 if inputs == INPUT_CHANNELS else 3, 2), _block(width, width)
            )
            for inputs, width in zip((INPUT_CHANNELS, *_WIDTHS), _WIDTHS, strict=False)
        )
        self.bottom = _block(_WIDTHS[-1], _WIDTHS[-1])
        self.narrow = nn.ModuleList(map(nn.Conv2d, _WIDTHS[1:], _WIDTHS, (1, 1, 1)))
        self.up = nn.ModuleList(_block(width, width) for width in _WIDTHS[:-1])
        self.head = nn.Conv2d(_WIDTHS[0], 4 * len(CLASSES), 3, padding=1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        features = features + self.bottom(features)
        for level in reversed(range(len(self.up))):
            coarse = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.up[level](coarse + skips[level])
        return functional.pixel_shuffle(self.head(features), 2)


def train(
    scans: list[TrainingScan], steps: int = STEPS, seed: int = 0, progress: Progress = iter
) -> ChestNet:
    torch.manual_seed(seed)
    random, painter, network = np.random.default_rng(seed), Painter(scans, seed), ChestNet()
    recent: deque[tuple[np.ndarray, ...]] = deque(maxlen=_REPLAYED)

    def loss_at(step: int) -> torch.Tensor:
        # Painting costs as much as learning, so each example is used about twice.
        fresh = [painter.example() for _ in range(_BATCH // 2)]
        recent.extend(fresh)
        batch = fresh + [recent[index] for index in random.choice(len(recent), _BATCH // 2)]
        inputs, shares, weights = (torch.from_numpy(np.stack(x)) for x in zip(*batch, strict=True))
        logits = network(inputs.contiguous(memory_format=torch.channels_last))
        return _loss(logits.float().contiguous(), shares, weights)

    optimise(network, loss_at, steps, rate=6e-3, decay=0.05, steepest=1, progress=progress)
    return network


def _loss(logits: torch.Tensor, shares: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, plus Dice so that the small classes (fluid, airway) count."""
    logs = logits.log_softmax(1)
    wanted, given = shares * weights[:, None], logs.exp()
    overlap = (given * wanted).sum((0, 2, 3))
    total = (given * given * weights[:, None] + shares * wanted).sum((0, 2, 3))
    dice = ((2 * overlap + 100) / (total + 100))[1:].mean()
    return -(logs * wanted).sum(1).mean() + 0.25 * (1 - dice)


def as_graph(network: ChestNet) -> bytes:
    shape = 1, INPUT_CHANNELS, ROWS, COLUMNS
    return export(nn.Sequential(network, nn.Softmax(1)), shape, any_size=True)


if __name__ == "__main__":
    folder, output = map(Path, sys.argv[1:])
    write_atomically(output, as_graph(train(load_training_scans(folder), progress=track)))

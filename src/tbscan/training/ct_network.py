"""Trains the chest network that ships as `tbscan/ct/chest.onnx`.

python -m tbscan.training.ct_network DATA/ct src/tbscan/ct/chest.onnx
"""

import io
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tbscan.ct.network_input import CLASSES, INPUT_CHANNELS
from tbscan.io.atomic import write_atomically
from tbscan.training.ct_labels import TrainingScan
from tbscan.training.ct_painting import COLUMNS, ROWS, Painter
from tbscan.training.ct_scans import load_training_scans

STEPS = 5900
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


def train(scans: list[TrainingScan], steps: int = STEPS, seed: int = 0) -> ChestNet:
    torch.manual_seed(seed)
    random, painter = np.random.default_rng(seed), Painter(scans, seed)
    network = ChestNet().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), 5e-3, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: _rate(done, steps))
    recent: list[tuple[np.ndarray, ...]] = []
    losses = []
    for step in range(1, steps + 1):
        # Painting costs as much as learning, so each example is used about twice.
        fresh = [painter.example() for _ in range(_BATCH // 2)]
        recent = [*recent[-_REPLAYED:], *fresh]
        batch = fresh + [recent[index] for index in random.choice(len(recent), _BATCH // 2)]
        inputs, shares, weights = (torch.from_numpy(np.stack(x)) for x in zip(*batch, strict=True))
        logits = network(inputs.contiguous(memory_format=torch.channels_last))
        loss = _loss(logits.contiguous(), shares, weights)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step}/{steps}: loss {np.mean(losses[-200:]):.4f}", file=sys.stderr)
    return network.eval()


def _rate(done: int, steps: int) -> float:
    """Warm up, hold, and fall to zero."""
    return min((done + 1) / 100, 1, (steps - done) / 1800)


def _loss(logits: torch.Tensor, shares: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, plus Dice so that the small classes (fluid, airway) count."""
    logs = logits.log_softmax(1)
    wanted, given = shares * weights[:, None], logs.exp()
    overlap = (given * wanted).sum((0, 2, 3))
    total = (given * given * weights[:, None] + shares * wanted).sum((0, 2, 3))
    dice = ((2 * overlap + 100) / (total + 100))[1:].mean()
    return -(logs * wanted).sum(1).mean() + 0.25 * (1 - dice)


def export(network: ChestNet) -> bytes:
    graph = io.BytesIO()
    # The TorchScript exporter is deprecated, but its successor needs one more package.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            nn.Sequential(network, nn.Softmax(1)).eval(),
            (torch.zeros(1, INPUT_CHANNELS, ROWS, COLUMNS),),
            graph,
            input_names=["slices"],
            dynamic_axes={"slices": {0: "batch", 2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


if __name__ == "__main__":
    folder, output = map(Path, sys.argv[1:])
    write_atomically(output, export(train(load_training_scans(folder))))

"""Trains one member of the lesion detector, from outlines and from film labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tbscan.training.lesion_network import LesionNetwork, near_lungs
from tbscan.training.loop import export, halved, optimise
from tbscan.xray.detector import CELLS, POOLING_OFFSET

CASES_PER_BATCH, OTHERS_PER_BATCH = 5, 3
MOST_STEPS = 2500


@dataclass(frozen=True)
class Example:
    """A view is two .npy files: a `detector_input`, and its cells' share of lesion."""

    label: int
    views: Sequence[tuple[Path, Path]]


def fit_member(examples: Sequence[Example], epochs: float, seed: int) -> bytes:
    """Return the ONNX graph."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = LesionNetwork()
    batch = [1] * CASES_PER_BATCH + [0] * OTHERS_PER_BATCH
    steps = int(np.clip(epochs * len(examples) / len(batch), 1, MOST_STEPS))
    rounds = {
        label: _in_turn([one for one in examples if one.label == label], rng) for label in (0, 1)
    }

    def loss_at(step: int) -> Tensor:
        views = [next(rounds[label]) for label in batch]
        cells, lesions = (
            torch.from_numpy(np.stack([np.load(path) for path in paths])).float()
            for paths in zip(*views, strict=True)
        )
        near = near_lungs(cells[:, -1:])[:, 0] == 1
        # A normal film's view counts as a case where disease was painted into it.
        labels = torch.tensor(batch).bool() | (lesions.amax((1, 2)) > 0.5)
        return _loss(network(cells).float(), lesions, near, labels.float())

    optimise(network, loss_at, steps, rate=3e-3, gently=network.blocks, decay=0.05, steepest=1)
    return halved(export(network, (1, 33, CELLS, CELLS)))


def _in_turn(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[tuple[Path, Path]]:
    """Every film once before any comes again, and each time in its next view."""
    starts = rng.integers(1000, size=len(examples))
    for turn in count():
        for place in rng.permutation(len(examples)):
            views = examples[place].views
            yield views[(starts[place] + turn) % len(views)]


def _loss(logits: Tensor, lesions: Tensor, near: Tensor, labels: Tensor) -> Tensor:
    area = lesions.sum((1, 2), keepdim=True)
    sick = labels[:, None, None]
    outlined = area > 0
    # Outlines are loose, and a TB film may hold disease that nobody outlined.
    rim = functional.max_pool2d(lesions[:, None], 5, 1, 2)[:, 0] > 0.1
    weights = torch.where(rim, 0.5, 1 - 0.3 * sick)
    # A small nodule must count beside a whole white lobe.
    weights = torch.where(lesions > 0.1, 4 / (1 + area / 80).sqrt(), weights)
    weights = weights * near * (outlined | (sick == 0))
    marks = functional.binary_cross_entropy_with_logits(
        logits, (1.2 * lesions).clamp(max=1), reduction="none"
    )
    total = logits.logsumexp((1, 2))
    film = functional.binary_cross_entropy_with_logits(total - POOLING_OFFSET, labels)
    # How little of a film's evidence lies on its outlines.
    astray = (total - (logits + (lesions + 1e-4).log()).logsumexp((1, 2))) * outlined.flatten()
    return (
        4 * (marks * weights).sum() / weights.sum().clamp(min=1) + 0.25 * film + 0.2 * astray.mean()
    )

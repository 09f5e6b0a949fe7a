"""Trains the lung network."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tbscan.training.deeplab import Backbone, DeepLab
from tbscan.training.loop import Progress, as_batch, export, optimise
from tbscan.xray.augmentation import imitate_machine, opacify, random_pose, warp
from tbscan.xray.chest import SIDE
from tbscan.xray.preparation import enhance, shrink

BATCH = 8


def fit_lungs(
    squares: Sequence[np.ndarray],
    masks: Sequence[np.ndarray],
    sites: Sequence[str],
    backbone: Backbone,
    *,
    steps: int,
    pretrained: bool = True,
    seed: int = 0,
    progress: Progress = iter,
) -> bytes:
    """Return the ONNX graph. Masks are boolean and lie on the films' working squares."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = DeepLab(backbone, pretrained)
    # Small sites are drawn more often, so that the largest does not set the style alone.
    weights = np.array([sites.count(site) for site in sites]) ** -0.7

    def loss_at(step: int) -> Tensor:
        # Shape is learnt as well from small pictures, in a third of the time.
        side = backbone.side * 5 // 8 if step < 0.55 * steps else backbone.side
        chosen = rng.choice(len(squares), BATCH, p=weights / weights.sum())
        pairs = [_training_pair(squares[index], masks[index], side, rng) for index in chosen]
        films, truth = (as_batch(column) for column in zip(*pairs, strict=True))
        logits = functional.interpolate(network(films).float(), side, mode="bilinear")
        found = logits.sigmoid()
        dice = 2 * (found * truth).sum((2, 3)) / (found + truth).sum((2, 3))
        return functional.binary_cross_entropy_with_logits(logits, truth) + 1 - dice.mean()

    optimise(network, loss_at, steps, rate=3e-3, progress=progress)
    return export(network, (1, 1, backbone.side, backbone.side))


def _training_pair(
    square: np.ndarray, lungs: np.ndarray, side: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    if rng.random() < 0.2:
        square = opacify(square, lungs, rng)
    if rng.random() < 0.55:
        square = imitate_machine(square, rng)
    pose = random_pose(SIDE, rng, strength=rng.choice([0.3, 1]))
    square = warp(square, pose, fill=int(rng.choice([0, 0, 0, 255])))
    pair = shrink(enhance(square), side), shrink(warp(lungs * np.uint8(255), pose), side)
    return (cv2.flip(pair[0], 1), cv2.flip(pair[1], 1)) if rng.random() < 0.1 else pair

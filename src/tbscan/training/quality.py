"""Trains the network that says what a picture shows. It sees no TB label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from tbscan.errors import InputError
from tbscan.training import wrong_pictures
from tbscan.training.deeplab import as_imagenet, imagenet_encoder
from tbscan.training.loop import Progress, export, optimise
from tbscan.training.wrong_pictures import Body, as_square
from tbscan.xray.augmentation import imitate_machine, opacify, random_pose, warp, white_out
from tbscan.xray.chest import SIDE
from tbscan.xray.preparation import to_square
from tbscan.xray.viewer import GLANCE_SIDE, SUBJECTS, thumbnail

BATCH = 32
# Shares of the lungs' area outside the picture. Between the two, either answer will do.
MOST_LOST_IF_WHOLE, LEAST_LOST_IF_CUT = 0.02, 0.1
PICTURES_PER_STEP = 8


class Viewer(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoder = imagenet_encoder("mobilenetv3_small_100.lamb_in1k", (4,), pretrained)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(576, len(SUBJECTS) + 6))

    def forward(self, grey: Tensor) -> tuple[Tensor, ...]:
        pooled = self.encoder(as_imagenet(grey))[0].mean((2, 3))
        return self.head(pooled).split([len(SUBJECTS), 4, 2], dim=1)


@dataclass(frozen=True)
class Sources:
    films: Sequence[tuple[np.ndarray, np.ndarray]]
    bodies: Sequence[Body]
    laterals: Sequence[np.ndarray]

    def draw(self, subject: str, rng: Generator) -> np.ndarray:
        square, lungs = self.films[rng.choice(len(self.films))]
        if subject in ("frontal", "cut off"):
            if (chance := rng.random()) < 0.35:
                square = (white_out if chance < 0.15 else opacify)(square, lungs, rng)
            return _framed(square, lungs, subject == "cut off", rng)
        if subject == "section":
            square = as_square(self.bodies[rng.choice(len(self.bodies))].section(rng))
        elif subject == "lateral" and rng.random() < 0.7:
            square = self.laterals[rng.choice(len(self.laterals))]
        elif subject == "lateral":
            square = wrong_pictures.one_lung_across(square, lungs, rng)
        elif rng.random() < 0.5:
            square = wrong_pictures.body_part(square, lungs, rng)
        else:
            square = wrong_pictures.shapes(rng)
        return warp(square, random_pose(SIDE, rng))


def fit_quality(
    films: Sequence[tuple[np.ndarray, np.ndarray]],
    bodies: Sequence[Body],
    *,
    steps: int,
    pretrained: bool = True,
    seed: int = 0,
    progress: Progress = iter,
) -> bytes:
    """Return the ONNX graph. `films` are upright working squares with their lung masks."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    views = (view for body in bodies for view in body.projections(rng.uniform(65, 115, 10)))
    sources = Sources(films, bodies, [as_square(view) for view in views])
    network = Viewer(pretrained)
    pool: list[tuple[np.ndarray, int]] = []

    def loss_at(step: int) -> Tensor:
        # Making a picture costs more than learning from it, so each is shown in several poses.
        while len(pool) < 8 * BATCH + PICTURES_PER_STEP * step:
            pool.append(_example(sources, rng))
        pictures, subjects = zip(*(pool[i] for i in rng.choice(len(pool), BATCH)), strict=True)
        turns = rng.choice(4, BATCH, p=[0.55, 0.15, 0.15, 0.15])
        flags = rng.random((BATCH, 2)) < 0.3
        posed = [
            np.rot90(np.abs(negative - picture[:, :: -1 if mirrored else 1]), -turn)
            for picture, turn, (negative, mirrored) in zip(pictures, turns, flags, strict=True)
        ]
        subject, turn, flag = network(torch.from_numpy(np.stack(posed)[:, None]).float())
        truth = torch.tensor(subjects)
        pose = functional.cross_entropy(turn, torch.from_numpy(turns), reduction="none")
        pose += functional.binary_cross_entropy_with_logits(
            flag, torch.from_numpy(flags).float(), reduction="none"
        ).sum(1)
        return functional.cross_entropy(subject, truth) + (pose * (truth <= 1)).mean()

    optimise(network, loss_at, steps, rate=1.5e-3, progress=progress)
    return export(network, (1, 1, GLANCE_SIDE, GLANCE_SIDE))


def _example(sources: Sources, rng: Generator) -> tuple[np.ndarray, int]:
    subject = int(rng.choice(len(SUBJECTS), p=[0.45, 0.13, 0.12, 0.1, 0.2]))
    while True:
        try:
            square = sources.draw(SUBJECTS[subject], rng)
            square = imitate_machine(square, rng) if rng.random() < 0.7 else square
            return thumbnail(to_square(square)[0]).astype(np.float16), subject
        except InputError:
            continue


def _framed(square: np.ndarray, lungs: np.ndarray, cut: bool, rng: Generator) -> np.ndarray:
    """The film in a new pose and frame, which either keeps the lungs whole or cuts them."""
    while True:
        pose = random_pose(SIDE, rng, strength=rng.choice([0.3, 1, 1.7]))
        top, bottom, left, right = (rng.random(4) < 0.35) * rng.integers(0, 250 if cut else 90, 4)
        window = np.s_[top : SIDE - bottom, left : SIDE - right]
        points = pose @ np.vstack(
            [np.nonzero(lungs[::6, ::6].T), np.full(lungs[::6, ::6].sum(), 1 / 6)]
        )
        x, y = points[:2] / points[2]
        lost = 1 - np.mean((x >= left) & (x < SIDE - right) & (y >= top) & (y < SIDE - bottom))
        if LEAST_LOST_IF_CUT < lost < 0.65 if cut else lost < MOST_LOST_IF_WHOLE:
            return as_square(warp(square, pose, fill=int(rng.choice([0, 0, 0, 128, 255])))[window])

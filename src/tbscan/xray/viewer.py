"""A small network that says what a picture shows, and which way up."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tbscan.io.container import read_container
from tbscan.nets.session import Network
from tbscan.xray.preparation import shrink

KIND = "quality network"
SHIPPED = Path(__file__).parent / "weights" / "quality.tbscan"
GLANCE_SIDE = 128
TONE_QUANTILES = np.linspace(0.002, 0.998, 13)
SUBJECTS = ("frontal", "cut off", "lateral", "section", "other")


@dataclass(frozen=True)
class Glance:
    """`subjects` has a probability for each of SUBJECTS. `turns` anticlockwise quarter turns set
    the picture upright. `mirrored` means that the heart is then on the picture's left."""

    subjects: NDArray[np.float32]
    turns: int
    negative: bool
    mirrored: bool


def thumbnail(square: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Grey levels become ranks from 0 to 1, which no tone curve changes."""
    small = shrink(square, GLANCE_SIDE)
    knots = np.quantile(small[::3, ::3], TONE_QUANTILES) + 1e-3 * TONE_QUANTILES
    return np.interp(np.arange(256), knots, TONE_QUANTILES).astype(np.float32)[small]


@cache
def _network() -> Network:
    return Network(read_container(SHIPPED, KIND).graphs["quality"])


def glance(square: NDArray[np.uint8]) -> Glance:
    subjects, turns, flags = (output[0] for output in _network()(thumbnail(square)[None, None]))
    odds = np.exp(subjects - subjects.max())
    return Glance(odds / odds.sum(), int(turns.argmax()), bool(flags[0] > 0), bool(flags[1] > 0))

"""Pleural effusion: what the network takes for fluid, if it has fluid's density and bulk."""

import math

import numpy as np

from tbscan.ct import grid
from tbscan.ct.chest import AERATED_BELOW_HU
from tbscan.ct.components import pieces
from tbscan.io.volume import Spacing

# From simple fluid to pus. Fat lies below this range, and consolidated lung mostly above it.
_FLUID_HU = (-30, 35)
_MIN_ML = 10


def split_fluid(
    hu: np.ndarray, proposed: np.ndarray, spacing: Spacing
) -> tuple[np.ndarray, np.ndarray]:
    """The fluid, and what is too dense for fluid: that is solid lung, and must not be lost."""
    fluid, solid = np.zeros(hu.shape, bool), np.zeros(hu.shape, bool)
    for box, piece in pieces(
        proposed & (hu > AERATED_BELOW_HU), _MIN_ML * 1000 / math.prod(spacing)
    ):
        inner = grid.erode(np.pad(piece, 1), 2.6, spacing)[1:-1, 1:-1, 1:-1]
        if not inner.any():
            continue
        density = np.median(hu[box][inner])
        if density >= _FLUID_HU[0]:
            (fluid if density <= _FLUID_HU[1] else solid)[box] |= piece
    return fluid, solid

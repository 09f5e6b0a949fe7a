"""Pleural effusion: what the network takes for fluid, if it has fluid's density and bulk."""

import math

import numpy as np

from tbscan.ct import grid
from tbscan.ct.chest import AERATED_BELOW_HU
from tbscan.ct.components import connected_to, pieces
from tbscan.ct.network_input import NETWORK_SPACING
from tbscan.io.volume import Spacing

# From simple fluid to pus. Fat lies below this range, and consolidated lung mostly above it.
_FLUID_HU = (-30, 35)
_WATERY_HU = (-60, 28)
_FAINT = 25
_MIN_ML = 10


def propose_fluid(hu: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Splits the network's fluid share, on its grid, into effusions and scraps, which are lung.

    The network is unsure at an effusion's thin edges, so each grows on through watery voxels.
    """
    sure = np.zeros(share.shape, bool)
    for box, piece in pieces(share > 127, _MIN_ML * 1000 / math.prod(NETWORK_SPACING)):
        sure[box] |= piece
    watery = (hu > _WATERY_HU[0]) & (hu < _WATERY_HU[1])
    grown = connected_to(sure | (watery & (share > _FAINT)), sure)
    near = grid.dilate(grown, 6, NETWORK_SPACING)
    return np.where(grown, np.maximum(share, 200), share * near), share * ~near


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

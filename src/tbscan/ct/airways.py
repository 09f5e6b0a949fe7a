"""Follows the trachea into the lobar and segmental bronchi."""

import cv2
import numpy as np

from tbscan.ct import grid
from tbscan.io.volume import Spacing

_REACH_MM = 36
_STEP_MM = 3


def trace_airways(hu: np.ndarray, trunk: np.ndarray, spacing: Spacing) -> np.ndarray:
    """`trunk` is the network's trachea and main bronchi.

    Growth is through narrow air between dense walls only, so it enters neither emphysema nor a
    cavity that a bronchus drains.
    """
    airways = trunk & (hu < -600)
    if not airways.any():
        return airways
    box = grid.widen(grid.bounding_box(airways), _REACH_MM, spacing, hu.shape)
    kernel = grid.disc(4.5, spacing)
    bridged = grid.per_slice(
        lambda plane: cv2.morphologyEx(plane, cv2.MORPH_CLOSE, kernel), hu[box]
    )
    lumen = (hu[box] < -700) & (bridged > -400)
    grown = airways[box]
    for _ in range(_REACH_MM // _STEP_MM):
        grown |= lumen & grid.dilate(grown, max(_STEP_MM, spacing[0]), spacing)
    return airways

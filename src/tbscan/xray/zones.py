"""The lung zones that a heat map marks."""

import numpy as np
from numpy.typing import NDArray

from tbscan.xray.thorax import Thorax, midline

LEVELS = ("upper", "middle", "lower")
FAINTEST = 0.15
SHARE_OF_PEAK = 0.6


def zones(heat: NDArray[np.float32], lungs: NDArray[np.bool_], mirrored: bool) -> str:
    """Thirds of the lungs' height, on the patient's right and left.

    A film with the heart on the wrong side is mirrored or shows dextrocardia. Pixels cannot tell
    which, so its zones have no side.
    """
    rows = np.flatnonzero(lungs.any(axis=1))
    thirds = [rows[0] + (rows[-1] - rows[0]) * third // 3 for third in (1, 2)]
    middle = midline(lungs) or Thorax.around(lungs).middle
    marked = heat >= max(FAINTEST, SHARE_OF_PEAK * heat.max())
    names = (
        f"{level} (side uncertain)" if mirrored else f"{side} {level}"
        for side, half in zip(("right", "left"), np.hsplit(marked, [middle]), strict=True)
        for level, zone in zip(LEVELS, np.vsplit(half, thirds), strict=True)
        # A spot on a border belongs to the zone that holds a fair part of it.
        if zone.sum() > 0.08 * marked.sum()
    )
    return ", ".join(dict.fromkeys(names))

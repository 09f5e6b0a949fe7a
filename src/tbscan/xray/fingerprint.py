"""A 32-byte perceptual hash that knows a film again after resizing and re-encoding."""

import cv2
import numpy as np

from tbscan.xray.chest import Chest
from tbscan.xray.thorax import Thorax, standard_view

BYTES = 32
SAME_WITHIN_BITS = 44


def fingerprint(chest: Chest) -> np.ndarray:
    view = standard_view(chest.pixels, Thorax.around(chest.lungs), 256)
    spectrum = cv2.dct(cv2.resize(view, (64, 64), interpolation=cv2.INTER_AREA))
    # The coarsest terms are the same in every chest.
    return np.packbits(spectrum[2:18, 2:18] > 0)


def matches(one: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Which rows of `known` are the same film as `one`."""
    return np.asarray(np.bitwise_count(known ^ one).sum(axis=1) <= SAME_WITHIN_BITS)

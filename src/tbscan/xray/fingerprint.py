"""A 32-byte perceptual hash that knows a film again after resizing and re-encoding."""

import cv2
import numpy as np

from tbscan.xray.chest import Chest

BYTES = 32
# Halfway between copies of one film (up to 16 bits apart) and the closest of 790 others (56).
SAME_WITHIN_BITS = 36


def fingerprint(chest: Chest) -> np.ndarray:
    small = cv2.resize(chest.pixels.astype(np.float32), (64, 64), interpolation=cv2.INTER_AREA)
    # The coarsest terms are the same in every chest.
    return np.packbits(cv2.dct(small)[4:20, 4:20] > 0)


def matches(one: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Which rows of `known` are the same film as `one`."""
    return np.asarray(np.bitwise_count(known ^ one).sum(axis=1) <= SAME_WITHIN_BITS)

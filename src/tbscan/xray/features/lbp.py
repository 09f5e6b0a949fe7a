"""Local binary patterns: the share of lung pixels with each pattern of 8 neighbours."""

import numpy as np

from tbscan.xray.chest import SIDE, Chest
from tbscan.xray.features.base import FeatureSet

# (row, column) in a 3 x 3 window, clockwise from the top left, which is the lowest bit.
NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def lbp(chest: Chest) -> np.ndarray:
    image = chest.masked
    padded = np.pad(image, 1)
    codes = np.zeros_like(image)
    for bit, (row, column) in enumerate(NEIGHBOURS):
        codes += (padded[row : row + SIDE, column : column + SIDE] >= image) * np.uint8(1 << bit)
    counts = np.bincount(codes[chest.lungs], minlength=256)
    return (counts / max(counts.sum(), 1)).astype(np.float32)


LBP = FeatureSet("lbp", 1, [f"lbp_{code:08b}" for code in range(256)], lbp)

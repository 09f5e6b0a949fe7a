"""Pyramid of histograms of oriented gradients: edge directions in 1, 4 and 16 regions."""

import cv2
import numpy as np

from tbscan.xray.chest import SIDE, Chest
from tbscan.xray.features.base import FeatureSet

BINS = 8
GRIDS = (1, 2, 4)
BLUR = 1.4
# Canny's thresholds on the Sobel gradient: low enough for ribs and vessels, not for noise.
EDGE_THRESHOLDS = (20, 50)


def phog(chest: Chest) -> np.ndarray:
    smooth = cv2.GaussianBlur(chest.masked, (0, 0), BLUR)
    across, down = cv2.spatialGradient(smooth)
    rows, columns = np.nonzero(cv2.Canny(across, down, *EDGE_THRESHOLDS, L2gradient=True))
    gradient = across[rows, columns] + 1j * down[rows, columns].astype(float)
    # Bins are centred on multiples of 45 degrees, where whole-number gradients often fall.
    direction = np.rint(np.angle(gradient) * BINS / (2 * np.pi)).astype(int) % BINS
    levels = []
    for grid in GRIDS:
        region = rows * grid // SIDE * grid + columns * grid // SIDE
        levels.append(np.bincount(region * BINS + direction, np.abs(gradient), grid**2 * BINS))
    pyramid = np.concatenate(levels)
    return (pyramid / max(pyramid.sum(), 1)).astype(np.float32)


COLUMNS = [
    f"phog_grid{grid}_region{region}_bin{direction}"
    for grid in GRIDS
    for region, direction in np.ndindex(grid**2, BINS)
]
PHOG = FeatureSet("phog", 1, COLUMNS, phog)

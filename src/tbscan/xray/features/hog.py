"""Histograms of oriented gradients: 16 px cells, 3 bins, blocks of 4 x 4 cells every 2 cells."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tbscan.xray.chest import SIDE, Chest
from tbscan.xray.features.base import FeatureSet

CELLS = SIDE // 16
BLOCK, STRIDE, BINS = 4, 2, 3
BLOCKS = (CELLS - BLOCK) // STRIDE + 1


def hog(chest: Chest) -> np.ndarray:
    image = chest.masked
    across = cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1)
    down = cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1)
    magnitude = np.sqrt(across * across + down * down)
    # The bins meet at 60 and 120 degrees, where the slope's square is 3: no arctangent needed.
    steep, falling = down * down > 3 * across * across, down * across < 0
    bins = [magnitude * inside for inside in (~steep & ~falling, steep, ~steep & falling)]
    cells = np.dstack(
        [cv2.resize(one, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for one in bins]
    )
    windows = sliding_window_view(cells, (BLOCK, BLOCK, BINS))[::STRIDE, ::STRIDE]
    # Dalal and Triggs's L2-Hys: normalise, clip, normalise again.
    return _unit(np.minimum(_unit(windows.reshape(BLOCKS**2, -1)), 0.2)).ravel()


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True) + 1e-10))


COLUMNS = [
    f"hog_block{row}x{column}_cell{cell}_bin{orientation}"
    for row, column, cell, orientation in np.ndindex(BLOCKS, BLOCKS, BLOCK**2, BINS)
]
HOG = FeatureSet("hog", 1, COLUMNS, hog)

"""Calcium in the lungs, told from bone, contrast in vessels, metal and noise."""

import math

import cv2
import numpy as np

from tbscan.ct import grid
from tbscan.ct.chest import Chest
from tbscan.ct.components import connected_to, pieces

_CALCIUM_FROM_HU = 200
_ABOVE_BLOOD_HU = 100
# A bone is followed through marrow this much fainter than the threshold.
_MARROW_HU = 60
_METAL_FROM_HU = 2500
_STREAK_MM = 8
_BONE_GAP_MM = 4
_MIN_MM3 = 6


def find_calcification(chest: Chest) -> np.ndarray:
    blood, noise = _blood_pool(chest)
    threshold = max(_CALCIUM_FROM_HU, blood + _ABOVE_BLOOD_HU, blood + 4 * noise)
    bright = chest.hu >= threshold
    calcium = np.zeros(bright.shape, bool)
    # Bone, and vessels full of contrast, go on outside the lung; a granuloma does not.
    for box, piece in pieces(
        connected_to(chest.hu >= threshold - _MARROW_HU, bright & chest.deep_lung)
    ):
        inside = piece & bright[box] & chest.in_lung[box]
        if (
            chest.in_lung[box][piece].mean() > 0.7
            and inside.sum() * math.prod(chest.spacing) >= _MIN_MM3
        ):
            calcium[box] |= inside
    metal = chest.hu >= _METAL_FROM_HU
    # Where the mask strays into a vertebra, its thin cortex breaks into pieces.
    foreign = grid.dilate(bright & ~chest.in_lung, _BONE_GAP_MM, chest.spacing)
    foreign |= grid.dilate(metal, _STREAK_MM, chest.spacing)
    return calcium & ~connected_to(calcium, foreign)


def _blood_pool(chest: Chest) -> tuple[float, float]:
    """The density of the brightest large vessel in front of the spine, and the noise there."""
    middle = tuple(
        slice(
            part.start + int(start * (part.stop - part.start)),
            part.start + math.ceil(stop * (part.stop - part.start)),
        )
        for part, (start, stop) in zip(
            grid.bounding_box(chest.in_lung), ((0.35, 0.75), (0.15, 0.58), (0.33, 0.7)), strict=True
        )
    )
    hu = chest.hu[middle].astype(np.float32)
    smooth = grid.per_slice(lambda plane: cv2.blur(plane, (5, 5)), hu)
    kernel = grid.disc(5, chest.spacing)
    broad = grid.per_slice(lambda plane: cv2.morphologyEx(plane, cv2.MORPH_OPEN, kernel), smooth)
    tissue = (broad > -30) & ~chest.in_lung[middle]
    if not tissue.any():
        return 0.0, 0.0
    noise = 1.48 * np.median(np.abs(hu - smooth)[tissue])
    return float(np.percentile(broad[tissue], 95)), float(noise)

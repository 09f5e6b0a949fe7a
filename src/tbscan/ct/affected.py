"""Affected lung: consolidation, masses, nodules and ground glass, without normal vessels."""

import cv2
import numpy as np

from tbscan.ct import grid
from tbscan.ct.chest import AERATED_BELOW_HU, Chest
from tbscan.ct.components import connected_to, pieces, principal_lengths

# Ground glass is this much denser than the scan's own clear lung, which varies with the breath.
_ABOVE_CLEAR_HU = 200
_GROUND_GLASS_FROM_HU = (-700, -580)
_SMALLEST_RADIUS_MM = 3.0
# Vessels are up to this wide: near the central airways, and elsewhere.
_HILAR_VESSEL_MM, _VESSEL_WIDTH_MM = 18, 12
_HILUM_MM = 28
_VESSEL_ELONGATION = 1.7


def find_affected(chest: Chest) -> np.ndarray:
    if not chest.deep_lung.any():
        return np.zeros(chest.hu.shape, bool)
    # A median ignores noise and small vessels, where a mean would smear them into haze.
    level = grid.per_slice(lambda plane: cv2.medianBlur(plane, 5), chest.hu)
    clear = np.percentile(level[chest.deep_lung][::7], 30)
    hazy = level > np.clip(clear + _ABOVE_CLEAR_HU, *_GROUND_GLASS_FROM_HU)
    dense = chest.hu > AERATED_BELOW_HU
    radius = max(_SMALLEST_RADIUS_MM, min(chest.spacing[0], 4))
    solid = _without_vessels(dense & chest.in_lung, radius, chest)
    # Haze next to a vessel or the pleura is their blur, so it cannot start a patch of its own.
    blur = grid.dilate((level > -350) | ~chest.in_lung, radius, chest.spacing)
    patches = grid.erode(hazy & ~blur, radius, chest.spacing)
    grown = grid.dilate(solid, radius + 2, chest.spacing)
    grown |= grid.dilate(patches, 2 * radius, chest.spacing)
    return grown & (hazy | dense) & chest.in_lung


def _without_vessels(dense: np.ndarray, radius: float, chest: Chest) -> np.ndarray:
    """The cores of dense tissue that is too thick for a small vessel, and is no tube."""
    spacing = chest.spacing
    cores = grid.erode(dense, radius, spacing)
    beyond_hilar = grid.erode(cores, _HILAR_VESSEL_MM / 2 - radius, spacing)
    cores &= ~_hilum(chest) | grid.dilate(beyond_hilar, _HILAR_VESSEL_MM / 2, spacing)
    thick = grid.erode(cores, max(_VESSEL_WIDTH_MM / 2 - radius, radius), spacing)
    for box, piece in pieces(cores):
        if not thick[box][piece].any() and _is_tube(dense, box, piece, chest):
            cores[box] &= ~piece
    return cores


def _hilum(chest: Chest) -> np.ndarray:
    """Near the central airways. Coarse voxels are enough for so wide a margin."""
    coarse, spacing = grid.resample(chest.airways.astype(np.float32), chest.spacing, (4, 4, 4))
    return grid.resize_labels(grid.dilate(coarse > 0.05, _HILUM_MM, spacing), chest.hu.shape)


def _is_tube(dense: np.ndarray, box: grid.Box, core: np.ndarray, chest: Chest) -> bool:
    """A vessel goes on at nearly its width; a nodule ends, or has only thin vessels leading in."""
    wide = grid.widen(box, 10, chest.spacing, dense.shape)
    seed = np.zeros(dense[wide].shape, bool)
    seed[grid.relative(box, wide)] = core
    body = connected_to(grid.erode(dense[wide], 1.8, chest.spacing), seed)
    longest, middle, _ = principal_lengths(body, chest.spacing)
    return bool(longest > _VESSEL_ELONGATION * middle)

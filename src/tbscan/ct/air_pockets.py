"""Candidates for cavities: pockets of air in a lung that something seems to enclose."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from tbscan.ct import grid
from tbscan.ct.cavity_wall import faintest_wall_hu
from tbscan.ct.chest import Chest

# (HU, erosion in mm). A thin wall blurs to -700 HU on thick slices and needs a low threshold;
# a draining bronchus is cut by the erosion.
_LEVELS = ((-500, 1.5), (-600, 2.6), (-550, 4.2), (-740, 1.5))
_THICK_SLICE_MM, _THICK_SLICE_LEVEL = 3.3, (-840, 1.5)
_CORE_BELOW_HU = -800
_MIN_RADIUS_MM = 3.0
_MAX_CORE_ML = 700
_DIRECTIONS = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])
_DIRECTIONS = _DIRECTIONS / np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)


def air_pockets(chest: Chest) -> Iterator[tuple[grid.Box, np.ndarray]]:
    """The core of each pocket, in its box. One pocket may come several times, roomiest first."""
    voxel = math.prod(chest.spacing)
    thick = chest.spacing[0] > _THICK_SLICE_MM
    for threshold, erosion in (*_LEVELS, _THICK_SLICE_LEVEL) if thick else _LEVELS:
        cores = grid.erode(chest.hu < threshold, erosion, chest.spacing) & chest.in_lung
        labels, _ = ndimage.label(cores)
        numbers = labels[cores]
        sizes = np.bincount(numbers, minlength=1) * voxel
        airy = np.bincount(numbers, chest.hu[cores] < _CORE_BELOW_HU, minlength=1) * voxel
        least = 4 / 3 * math.pi * max(_MIN_RADIUS_MM - erosion, 0.1) ** 3
        boxes = ndimage.find_objects(labels)
        sized = np.flatnonzero(
            (airy >= np.maximum(least, 0.3 * sizes)) & (sizes <= _MAX_CORE_ML * 1000)
        )
        for label in sized[_seem_enclosed(chest, [boxes[label - 1] for label in sized], erosion)]:
            yield boxes[label - 1], labels[boxes[label - 1]] == label


def _seem_enclosed(chest: Chest, boxes: list[grid.Box], erosion: float) -> np.ndarray:
    """A quick test for thousands of pockets at once: do most rays from the middle meet tissue?"""
    ends = np.array([[(part.start, part.stop - 1) for part in box] for box in boxes])
    ends = ends.reshape(-1, 3, 2)
    half = (np.ptp(ends, axis=2) + 1) * chest.spacing / 2
    reach = (half[:, None] / np.maximum(np.abs(_DIRECTIONS), 1e-6)).min(axis=2) + erosion + 5
    wall_hu = faintest_wall_hu(_DIRECTIONS, chest.spacing)
    last = np.subtract(chest.hu.shape, 1)
    met = np.zeros((len(boxes), len(_DIRECTIONS)), bool)
    for distance in range(1, math.ceil(reach.max(initial=0))):
        going = reach.max(axis=1) >= distance
        points = ends[going].mean(axis=2)[:, None] + _DIRECTIONS * distance / chest.spacing
        index = np.clip(np.rint(points).astype(int), 0, last)
        dense = chest.hu[index[..., 0], index[..., 1], index[..., 2]] > wall_hu
        met[going] |= dense & (reach[going] >= distance)
    return met.mean(axis=1) >= 0.8

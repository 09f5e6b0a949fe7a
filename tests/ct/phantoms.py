"""Chests whose answers are known from geometry."""

import numpy as np

from tbscan.ct.chest import Chest
from tbscan.ct.severity.cohort import Cohort
from tbscan.ct.severity.recipes import FEATURE_SETS
from tbscan.io.volume import Volume

SPACING = (2.0, 1.25, 1.25)
SHAPE = (48, 80, 176)
RIGHT_MIDDLE, LEFT_MIDDLE = (24, 40, 36), (24, 40, 140)


def standard_affine(spacing=SPACING):
    """For arrays that run from feet to head, front to back and right to left."""
    z, y, x = spacing
    return np.array([[0, 0, -x, 90], [0, -y, 0, 60], [z, 0, 0, -200], [0, 0, 0, 1.0]])


def box_labels():
    lungs = np.zeros(SHAPE, np.uint8)
    lungs[4:44, 8:72, 8:68], lungs[4:44, 8:72, 108:168] = 1, 2
    return lungs


def box_volume(blood=40, noise=15):
    """Two box-shaped lungs of 480 mL in soft tissue, with a blood pool between them."""
    hu = np.where(box_labels() > 0, -860, 30)
    hu[8:40, 16:44, 74:102] = blood
    hu = hu + np.random.default_rng(0).normal(0, noise, SHAPE)
    return Volume.from_array(hu, standard_affine())


def box_chest(volume):
    lungs = box_labels()
    sides = np.broadcast_to(1 + (np.arange(SHAPE[2]) >= 88), SHAPE).astype(np.uint8)
    nothing, whole = np.zeros(SHAPE, np.uint8), tuple(slice(0, n) for n in SHAPE)
    return Chest(volume.hu, SPACING, sides, lungs, nothing, nothing > 0, whole, SHAPE)


def distance_from(centre, axes=(0, 1, 2)):
    """In mm: from a point, or with two axes from a line."""
    grids = np.ogrid[tuple(slice(n) for n in SHAPE)]
    squares = sum(((grids[axis] - centre[axis]) * SPACING[axis]) ** 2 for axis in axes)
    return np.broadcast_to(np.sqrt(squares), SHAPE)


def synthetic_cohort(count=60, signal=True, scored=True, seed=0):
    """Features of pure noise, but for two that follow the score if there is `signal`."""
    random, names = np.random.default_rng(seed), FEATURE_SETS["both"]
    scores = np.arange(count) % 5 + 1
    table = random.uniform(0, 1, (count, len(names)))
    if signal:
        for name in ("infection_ratio", "affected_percent"):
            table[:, names.index(name)] += 2 * (5 - scores)
    return Cohort(names, (), table, scores <= 3, scores if scored else None, np.arange(count))

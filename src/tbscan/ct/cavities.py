"""Cavities: air spaces in a lung with a wall all round, found in 3D.

A bronchus goes on at its own width; a bulla or emphysema has no wall, or one under 1 mm; spared
lung is denser than air; and bowel gas lies outside the lungs.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from tbscan.ct import grid
from tbscan.ct.air_pockets import air_pockets
from tbscan.ct.cavity_wall import CUBE_MM, MAX_THICKNESS_MM, Wall, probe_wall
from tbscan.ct.chest import AERATED_BELOW_HU, SIDES, Chest
from tbscan.ct.components import connected_to, principal_lengths
from tbscan.ct.measurements import Cavity

_CUBIC = (CUBE_MM, CUBE_MM, CUBE_MM)
_MIN_WIDTH_MM = 6
# No normal bronchus inside a lung is wider than twice this.
_BRONCHUS_RADIUS_MM = 5.5
_MAX_NARROW_ELONGATION = 2.2
_MIN_CLOSED = 0.85
_SMALL_ML = 4
_MIN_WALL_MM = 1.4
_AIR_HU, _TISSUE_HU = -1000, 30


@dataclass(frozen=True)
class Cavities:
    """Largest first, with masks on the chest's grid."""

    each: tuple[Cavity, ...]
    air: np.ndarray
    walls: np.ndarray


def find_cavities(chest: Chest) -> Cavities:
    air, walls = np.zeros(chest.hu.shape, bool), np.zeros(chest.hu.shape, bool)
    found = []
    for tight, core in air_pockets(chest):
        if air[tight][core].any():
            continue
        box = grid.widen(tight, MAX_THICKNESS_MM + 3, chest.spacing, chest.hu.shape)
        seed = np.zeros(air[box].shape, bool)
        seed[grid.relative(tight, box)] = core
        if measured := _examine(chest, box, seed, air[box], walls[box]):
            cavity, lumen, wall = measured
            found.append(cavity)
            air[box] |= lumen
            walls[box] |= wall
    return Cavities(tuple(sorted(found, key=lambda cavity: -cavity.air_ml)), air, walls & ~air)


def _examine(
    chest: Chest, box: grid.Box, seed: np.ndarray, known_air: np.ndarray, known_walls: np.ndarray
) -> tuple[Cavity, np.ndarray, np.ndarray] | None:
    hu, spacing = grid.resample(chest.hu[box].astype(np.float32), chest.spacing, _CUBIC)
    core, in_lung = (grid.resize_labels(mask, hu.shape) for mask in (seed, chest.in_lung[box]))
    if not core.any():
        return None
    # The core's own edge shows how faint the wall is, and so where the lumen ends.
    rough = probe_wall(hu, core, in_lung, chest.spacing)
    if rough.closed < _MIN_CLOSED - 0.1:
        return None
    edge_hu = min(AERATED_BELOW_HU, 0.75 * rough.faintest_hu + 0.25 * _AIR_HU)
    lumen = _lumen(hu, core, edge_hu)
    airways = grid.resize_labels(chest.airways[box], hu.shape)
    if lumen is None or not _lies_in_lung(lumen, in_lung, airways):
        return None
    longest, _, shortest = principal_lengths(lumen, spacing)
    if shortest < 2 * _BRONCHUS_RADIUS_MM and longest > _MAX_NARROW_ELONGATION * shortest:
        return None
    wall = probe_wall(hu, lumen, in_lung, chest.spacing)
    if wall.closed < _MIN_CLOSED or wall.thickness_mm < _MIN_WALL_MM:
        return None
    air_ml = _air_voxels(hu, lumen) * math.prod(spacing) / 1000
    if air_ml < math.pi / 6 * _MIN_WIDTH_MM**3 / 1000:
        return None
    inside = grid.resize(lumen.astype(np.float32), seed.shape) >= 0.5
    sides = chest.lungs[box][seed]
    if not inside.any() or known_air[inside].any():
        return None
    shell = _shell(hu, lumen, wall) & in_lung & ~grid.resize_labels(known_walls, hu.shape)
    middle = np.argwhere(inside).mean(axis=0).round()
    cavity = Cavity(
        side=max(SIDES, key=lambda side: np.sum(sides == SIDES[side])),
        centre=tuple(int(part.start + at) for part, at in zip(box, middle, strict=True)),
        air_ml=air_ml,
        diameter_mm=float(longest),
        wall_mm=wall.thickness_mm,
        wall_ml=grid.millilitres(shell, spacing),
    )
    return cavity, inside, grid.resize_labels(shell, seed.shape)


def _lumen(hu: np.ndarray, core: np.ndarray, edge_hu: float) -> np.ndarray | None:
    """The air around the core, cut at its narrow outlets. None unless that is a closed bulb."""
    air = hu < edge_hu
    depth = ndimage.distance_transform_edt(air) * CUBE_MM
    radius = depth[core].max()
    if radius < 2:
        return None
    small = radius <= _BRONCHUS_RADIUS_MM
    # Blur reaches the middle of a small cavity, but the middle of a large one is plain air.
    if np.percentile(hu[core & (depth >= radius / 2)], 25 if small else 50) > np.interp(
        radius, (2.5, 7), (-780, -915)
    ):
        return None
    for neck in (min(0.55 * radius, 3.6), min(0.7 * radius, 7)):
        body = connected_to(depth > neck, core & (depth == radius))
        if np.count_nonzero(body) == np.count_nonzero(body[2:-2, 2:-2, 2:-2]):
            return connected_to(air & grid.dilate(body, neck + CUBE_MM, _CUBIC), body)
    return None


def _lies_in_lung(lumen: np.ndarray, in_lung: np.ndarray, airways: np.ndarray) -> bool:
    """Small pockets also occur in the gullet, the hilar bronchi and the tips of recesses."""
    if grid.millilitres(lumen, _CUBIC) > _SMALL_ML:
        return bool(in_lung[lumen].mean() > 0.6)
    near = grid.dilate(lumen, 2.5, _CUBIC)
    ring = grid.dilate(lumen, 6, _CUBIC) & ~near
    return bool(in_lung[ring].mean() > 0.5 and not airways[near].any())


def _air_voxels(hu: np.ndarray, lumen: np.ndarray) -> float:
    """Sums each voxel's share of air up to the wall's crest. Blur does not change that sum."""
    box = grid.widen(grid.bounding_box(lumen), 5, _CUBIC, hu.shape)
    hu, basin = hu[box], lumen[box].copy()
    cross = ndimage.generate_binary_structure(3, 1)
    for _ in range(2):
        level = ndimage.grey_dilation(np.where(basin, hu, -np.inf), footprint=cross)
        basin |= np.isfinite(level) & (hu > level + 20)
    return float(np.minimum((_TISSUE_HU - hu[basin]) / (_TISSUE_HU - _AIR_HU), 1.03).clip(0).sum())


def _shell(hu: np.ndarray, lumen: np.ndarray, wall: Wall) -> np.ndarray:
    distance = ndimage.distance_transform_edt(~lumen) * CUBE_MM
    tissue = hu > min(AERATED_BELOW_HU, wall.faintest_hu - 50)
    return tissue & (distance > 0) & (distance <= wall.thickness_mm + CUBE_MM / 2)

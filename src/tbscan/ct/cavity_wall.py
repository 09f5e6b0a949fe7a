"""Probes the wall around an air space, along its surface normals."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from tbscan.io.volume import Spacing

CUBE_MM = 1.25
MAX_THICKNESS_MM = 15.0
_PROBES = 200
_STEP_MM = 0.5
_DISTANCES = np.arange(-2, MAX_THICKNESS_MM + _STEP_MM, _STEP_MM)
_NEAR = _DISTANCES <= 5
_LUNG_HU, _TISSUE_HU = -880, 30
# A septum or the rim of a bulla is thinner than this.
_WALL_FROM_MM = 1.7


@dataclass(frozen=True)
class Wall:
    """`closed` is the share of the surface that has a wall, and `faintest_hu` is how dense its
    thin parts look. The thickness is the median where lung lies beyond, if anywhere."""

    closed: float
    thickness_mm: float
    faintest_hu: float


def faintest_wall_hu(normals: np.ndarray, spacing: Spacing) -> np.ndarray:
    """The least peak that the thinnest wall leaves, shared between two voxels along each normal."""
    voxel_mm = np.maximum(np.linalg.norm(normals * spacing, axis=-1), _WALL_FROM_MM)
    return np.asarray(_LUNG_HU + (_TISSUE_HU - _LUNG_HU) * _WALL_FROM_MM / (2 * voxel_mm))


def probe_wall(hu: np.ndarray, lumen: np.ndarray, in_lung: np.ndarray, scanned: Spacing) -> Wall:
    """The arrays have cubic voxels of `CUBE_MM`, interpolated from the spacing `scanned`."""
    surface, normals = _surface(lumen)
    points = surface.T[..., None] + normals.T[..., None] * _DISTANCES / CUBE_MM
    profiles = ndimage.map_coordinates(hu, points, order=1, mode="nearest")
    peaks = profiles[:, _NEAR].max(axis=1)
    crest = (profiles[:, _NEAR] >= peaks[:, None] - 100).argmax(axis=1)
    beyond = np.arange(len(_DISTANCES)) > crest[:, None]
    ended = np.cumsum(beyond & (profiles < 0.75 * _LUNG_HU + 0.25 * peaks[:, None]), axis=1) > 1
    # Blur lowers a thin wall's peak but keeps its sum, so the sum gives the thickness.
    tissue = np.clip((profiles - _LUNG_HU) / (_TISSUE_HU - _LUNG_HU), 0, 1)
    within = ndimage.map_coordinates(in_lung, points, order=0) | ended | ~beyond
    free = within.all(axis=1)
    # Where pleura lies beyond it all round, the wall is what the lung holds of it.
    counted = (tissue * ~ended * np.cumprod(within, axis=1))[free if free.mean() > 0.1 else ...]
    thickness_mm = min(np.median(counted.sum(axis=1)) * _STEP_MM, MAX_THICKNESS_MM)
    return Wall(
        closed=float(np.mean(peaks >= faintest_wall_hu(normals, scanned))),
        thickness_mm=float(thickness_mm),
        faintest_hu=float(np.percentile(peaks, 12)),
    )


def _surface(lumen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some voxels of the surface, and the outward direction at each."""
    surface = np.argwhere(lumen & ~ndimage.binary_erosion(lumen))
    surface = surface[:: -(-len(surface) // _PROBES)]
    around = np.argwhere(np.ones((5, 5, 5))) - 2
    index = np.clip(surface[:, None] + around, 0, np.subtract(lumen.shape, 1))
    normals = ~lumen[index[..., 0], index[..., 1], index[..., 2]] @ around.astype(float)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-6)
    return surface, normals

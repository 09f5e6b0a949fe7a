"""The 26 features of Bogomasov et al. (2018), in voxels of the scan's own grid."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.filters import threshold_isodata

from tbscan.ct import grid
from tbscan.ct.measurements import HISTOGRAM_FEATURES, PAPER_FEATURES
from tbscan.ct.network_input import LEFT, RIGHT
from tbscan.io.ct_hounsfield import AIR_FLOOR
from tbscan.io.volume import Spacing

_CALCIUM_HU = 700
_WATER_HU = 15
_WATER_REACH_MM = 10
_MIN_OBJECT_PIXELS = 20
_MIN_HOLE_PIXELS = 2
_HISTOGRAM_RANGE = (-1024, 3000)


def paper_features(hu: np.ndarray, lungs: np.ndarray, spacing: Spacing) -> dict[str, float]:
    """`lungs` holds 1 (right) and 2 (left), and is not empty."""
    threshold = isodata_threshold(hu)
    box = grid.widen(grid.bounding_box(lungs > 0), _WATER_REACH_MM, spacing, hu.shape)
    hu, lungs = hu[box], lungs[box]
    mask = lungs > 0
    near = grid.disc(_WATER_REACH_MM, spacing)
    sums = np.zeros(4)
    for plane, inside in zip(hu, mask, strict=True):
        if inside.any():
            water = cv2.dilate(inside.view(np.uint8), near)[np.abs(plane) <= _WATER_HU].sum()
            sums += _calcification(plane, inside), water, *_cavity(plane > threshold, inside)
    values = hu[mask]
    histogram, _ = np.histogram(values, len(HISTOGRAM_FEATURES), _HISTOGRAM_RANGE)
    features = *sums, np.mean(values > threshold), *histogram, _shape_difference(lungs)
    return dict(zip(PAPER_FEATURES, map(float, features), strict=True))


def isodata_threshold(hu: np.ndarray) -> float:
    """White is above this. The reader has already turned padding into air."""
    levels = np.arange(AIR_FLOOR, int(hu.max()) + 1)
    counts = sum(
        np.bincount(plane.ravel().astype(int) - AIR_FLOOR, minlength=len(levels)) for plane in hu
    )
    first = np.flatnonzero(counts)[0]
    return float(threshold_isodata(hist=(np.asarray(counts, float)[first:], levels[first:])))


def _calcification(plane: np.ndarray, mask: np.ndarray) -> int:
    """After n erosions, the boundary is the pixels at city-block depth n + 1."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
    bright = depth[mask & (plane >= _CALCIUM_HU)].astype(int)
    clean_boundary = (
        np.flatnonzero(np.bincount(bright, minlength=bright.max(initial=0) + 2)[1:] == 0)[0] + 1
    )
    return int(np.sum(bright > clean_boundary))


def _cavity(white: np.ndarray, mask: np.ndarray) -> tuple[int, int]:
    """Pixels of cavity and of wall. Objects join at corners; holes only along edges."""
    white = white & (mask | _holes(mask))
    white &= _areas(white, 8) >= _MIN_OBJECT_PIXELS
    holes = _holes(white)
    white |= holes & (_areas(holes, 4) < _MIN_HOLE_PIXELS)
    white = ndimage.binary_opening(white, np.ones((2, 2)))
    holes = _holes(white)
    _, objects = cv2.connectedComponents(white.view(np.uint8), connectivity=8)
    # The pixel above a hole's first pixel belongs to the object around it, never to an island.
    _, numbered = cv2.connectedComponents(holes.view(np.uint8), connectivity=4)
    places = np.flatnonzero(holes)
    firsts = places[np.unique(numbered.flat[places], return_index=True)[1]]
    around = objects.flat[firsts - holes.shape[1]]
    return len(places), int(np.isin(objects, around).sum())


def _holes(mask: np.ndarray) -> np.ndarray:
    background = np.pad(~mask, 1, constant_values=True).view(np.uint8)
    cv2.floodFill(background, None, (0, 0), 0)
    return background[1:-1, 1:-1] > 0


def _areas(mask: np.ndarray, connectivity: int) -> np.ndarray:
    """For each pixel, the area of its object."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        mask.view(np.uint8), connectivity=connectivity
    )
    return np.asarray(stats[labels, cv2.CC_STAT_AREA])


def _shape_difference(lungs: np.ndarray) -> float:
    """The mean over the slices that show both lungs."""
    differences = []
    for plane in lungs:
        right, left = _log_moments(plane == RIGHT), _log_moments(plane == LEFT)
        if right is not None and left is not None:
            differences.append(np.abs(right - left).sum())
    return float(np.mean(differences)) if differences else 0.0


def _log_moments(lung: np.ndarray) -> np.ndarray | None:
    contours, _ = cv2.findContours(lung.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(contours, key=cv2.contourArea, default=None)
    if outline is None or not cv2.contourArea(outline):
        return None
    moments = cv2.HuMoments(cv2.moments(outline - outline.min(axis=0))).ravel()
    # A symmetric outline has moments of 0, which rounding turns into tiny numbers of either sign.
    moments[np.abs(moments) < 1e-20] = 0
    return np.asarray(np.sign(moments) * np.log10(np.where(moments, np.abs(moments), 1)))

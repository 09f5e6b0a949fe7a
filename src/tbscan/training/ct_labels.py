"""Model-labelled lungs and airways for the chest network, made by thresholding.

Thresholds are right where the lung holds air. Where a training scan has dense disease they are not,
so that is outlined on a few slices, and the doubtful band around it is left out of the loss.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from tbscan.ct import grid
from tbscan.ct.components import connected_to, largest_piece, pieces
from tbscan.ct.network_input import AIRWAY, CLASSES, FLUID, LEFT, NETWORK_SPACING, RIGHT
from tbscan.errors import InputError
from tbscan.io.volume import Spacing, Volume


@dataclass(frozen=True)
class TrainingScan:
    """On the network's grid. `drained` is the scan with its lungs filled with water, `shares` is
    how much of each voxel each class takes, and `known` is how far those labels are trusted."""

    hu: np.ndarray
    drained: np.ndarray
    shares: np.ndarray
    known: np.ndarray


def label_scan(volume: Volume, fluid: np.ndarray, disease: np.ndarray) -> TrainingScan:
    """`fluid` and `disease` (in the right lung) are masks on the volume's grid."""
    hu, spacing = grid.to_working_grid(volume.hu, volume.spacing)
    smooth = ndimage.gaussian_filter(hu.astype(np.float32), (0, 0.6, 0.6))
    body = grid.per_slice(ndimage.binary_fill_holes, largest_piece(smooth > -450))
    air = body & (smooth < -450)
    airway = _airway(smooth, air, spacing)
    labels = _two_lungs(smooth, air & ~grid.dilate(airway, 2.6, spacing), spacing)
    disease, fluid = (grid.resize_labels(mask, hu.shape) for mask in (disease, fluid))
    labels[disease & (labels == 0) & ((smooth < 170) | grid.erode(disease, 5, spacing))] = RIGHT
    # Air beside a lung may be a sliver of lung or bowel gas.
    doubtful = air & grid.dilate(labels > 0, 8, spacing)
    doubtful |= grid.dilate(disease, 4, spacing) & (smooth < 170)
    doubtful |= np.roll(disease, 2, 0) | np.roll(disease, -3, 0)
    labels[airway] = AIRWAY
    labels[fluid & (smooth > -450)] = FLUID
    known = (labels > 0) | ~doubtful

    def coarse(array: np.ndarray) -> np.ndarray:
        return grid.resample(array.astype(np.float32), spacing, NETWORK_SPACING)[0]

    drained = _drain(hu, smooth, (labels == RIGHT) | (labels == LEFT), airway, spacing)
    shares = np.stack([coarse(labels == label) for label in CLASSES])
    return TrainingScan(coarse(hu), coarse(drained), shares, coarse(known))


def _closed(mask: np.ndarray, radius: float, spacing: Spacing) -> np.ndarray:
    return grid.erode(grid.dilate(mask, radius, spacing), radius, spacing)


def _airway(smooth: np.ndarray, air: np.ndarray, spacing: Spacing) -> np.ndarray:
    """The tall, narrow column of air that reaches highest, at the last threshold before a leak."""
    lungs = grid.bounding_box(largest_piece(grid.erode(air, 5, spacing)))
    below_apex = lungs[0].stop - round(30 / spacing[0])
    found = np.zeros_like(air)
    for threshold in range(-960, -700, 20):
        core = grid.erode(air & (smooth < threshold), 1.5, spacing)
        for box, piece in pieces(core, 3000 / np.prod(spacing)):
            middle = abs((box[2].start + box[2].stop) / 2 / air.shape[2] - 0.5) < 0.15
            tall = box[0].start < below_apex and box[0].stop >= min(lungs[0].stop, len(air))
            larger = piece.sum() > found.sum()
            if middle and tall and larger and grid.millilitres(piece, spacing) < 100:
                found = np.zeros_like(air)
                found[box] = piece
    if not found.any():
        raise InputError("No trachea was found in a training scan.")
    return grid.dilate(found, 3.1, spacing) & air


def _two_lungs(smooth: np.ndarray, air: np.ndarray, spacing: Spacing) -> np.ndarray:
    """Erode until the lungs part, from each other and from bowel gas, then grow them back."""
    for radius in range(3, 12):
        cores, _ = ndimage.label(grid.erode(air, radius, spacing))
        sizes = np.bincount(cores[cores > 0])
        largest = np.argsort(sizes)[-2:]
        columns = [np.nonzero(cores == label)[2].mean() for label in largest]
        if sizes[largest[0]] > 0.2 * sizes[largest[1]] and np.ptp(columns) * spacing[2] > 90:
            break
    cores[(sizes * np.prod(spacing) < 15_000)[cores]] = 0
    grown = watershed(smooth, cores, mask=air)
    labels = np.zeros(air.shape, np.uint8)
    for side, label in zip((RIGHT, LEFT), largest[np.argsort(columns)], strict=True):
        thick = grid.dilate(grid.erode(grown == label, 1.5, spacing), 3, spacing)
        lung = connected_to(thick & (grown == label), cores == label)
        labels[ndimage.binary_fill_holes(_closed(lung, 5.5, spacing)) & (labels == 0)] = side
    return labels


def _drain(
    hu: np.ndarray, smooth: np.ndarray, lung: np.ndarray, airway: np.ndarray, spacing: Spacing
) -> np.ndarray:
    """The blurred rim takes the wall's density: a dark seam would give painted disease away."""
    rim = ndimage.binary_dilation(lung, np.ones((3, 3, 3)))
    rim |= grid.dilate(lung, 6, spacing) & (smooth < -150) & ~grid.dilate(airway, 2, spacing)
    nearest = ndimage.distance_transform_edt(rim, spacing, False, True)
    wall = np.maximum(hu, np.clip(smooth[tuple(nearest)], -90, 30))
    return np.where(lung, 0, np.where(rim & ~airway, wall, hu))

"""Connected pieces of a 3D mask."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from tbscan.ct.grid import Box
from tbscan.io.volume import Spacing


def pieces(mask: np.ndarray, min_voxels: float = 0) -> Iterator[tuple[Box, np.ndarray]]:
    """Each piece as its bounding box and its mask within that box."""
    labels, _ = ndimage.label(mask)
    sizes = np.bincount(labels[mask])
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if sizes[label] >= min_voxels:
            yield box, labels[box] == label


def connected_to(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pieces of `mask` that hold a seed."""
    labels, count = ndimage.label(mask)
    seeded = np.zeros(count + 1, bool)
    seeded[labels[seeds & mask]] = True
    kept = np.zeros(mask.shape, bool)
    kept[mask] = seeded[labels[mask]]
    return kept


def largest_piece(mask: np.ndarray) -> np.ndarray:
    labels, count = ndimage.label(mask)
    return labels == np.bincount(labels[mask]).argmax() if count else mask


def principal_lengths(mask: np.ndarray, spacing: Spacing) -> np.ndarray:
    """The axes in mm, longest first, of the ellipsoid with the same second moments."""
    points = np.argwhere(mask) * spacing
    points -= points.mean(axis=0)
    moments = points.T @ points / len(points) + np.diag(np.square(spacing) / 12)
    return 2 * np.sqrt(5 * np.linalg.eigvalsh(moments)[::-1])

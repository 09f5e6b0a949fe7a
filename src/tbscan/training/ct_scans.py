"""The public scans that the chest network learns from.

`lung1-001` and `lung1-002`, the two with readers' lung masks, are kept out to test it.
"""

import itertools
import json
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from tbscan.io.ct_masks import read_mask
from tbscan.io.ct_sources import find_scans
from tbscan.training.ct_labels import TrainingScan, label_scan

TRAINING_SCANS = (
    *("lidc-0001", "lidc-0028", "lidc-0306"),
    *("lung1-005", "lung1-016", "lung1-024", "ricord-001012"),
)
# The mask of lung1-005 outlines a rind around its mass, not free fluid.
_WITH_FLUID = ("lung1-016", "lung1-024")
_OUTLINES = Path(__file__).with_name("ct_outlines.json")


def load_training_scans(folder: Path) -> list[TrainingScan]:
    return [_load(folder / name) for name in TRAINING_SCANS]


def _load(folder: Path) -> TrainingScan:
    nifti = folder / "ct.nii.gz"
    (source,) = find_scans([nifti if nifti.exists() else folder]).scans
    volume = source.read()
    fluid = np.zeros(volume.hu.shape, bool)
    if folder.name in _WITH_FLUID:
        fluid = read_mask(folder / "effusion.nii.gz", volume) > 0
    outlines = json.loads(_OUTLINES.read_text()).get(folder.name, {})
    return label_scan(volume, fluid, _between_outlines(outlines, volume.hu.shape))


def _between_outlines(outlines: dict[str, list[int]], shape: tuple[int, ...]) -> np.ndarray:
    """Blends the outlines' signed distances over the slices between them."""
    depths = {}
    for number, corners in outlines.items():
        inside = cv2.fillPoly(np.zeros(shape[1:], np.uint8), [np.reshape(corners, (-1, 2))], 1) > 0
        distance = ndimage.distance_transform_edt
        depths[int(number)] = distance(inside) - distance(~inside)
    mask = np.zeros(shape, bool)
    for low, high in itertools.pairwise(sorted(depths)):
        for index in range(low, high + 1):
            mask[index] = (high - index) * depths[low] + (index - low) * depths[high] > 0
    return mask

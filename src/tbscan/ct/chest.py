"""A scan cropped to its lungs, with the anatomy that every finding is measured against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tbscan.ct import grid
from tbscan.ct.network_input import LEFT, RIGHT
from tbscan.io.volume import Spacing

SIDES = {"right": RIGHT, "left": LEFT}
# Halfway between air and soft tissue.
AERATED_BELOW_HU = -500


@dataclass(frozen=True)
class Chest:
    """Arrays on the working grid, cut to `box`.

    `lungs` and `fluid` hold 1 (right) or 2 (left); `sides` gives every voxel one of the two.
    """

    hu: np.ndarray
    spacing: Spacing
    sides: np.ndarray
    lungs: np.ndarray
    fluid: np.ndarray
    airways: np.ndarray
    box: grid.Box
    uncut_shape: tuple[int, ...]

    @cached_property
    def in_lung(self) -> np.ndarray:
        return self.lungs > 0

    @cached_property
    def deep_lung(self) -> np.ndarray:
        """The lungs without the rim that blurs into ribs, heart and diaphragm."""
        return grid.erode(self.in_lung, max(3.0, self.spacing[0]), self.spacing)

    def on_scan_grid(self, labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        uncut = np.zeros(self.uncut_shape, np.uint8)
        uncut[self.box] = labels
        return grid.resize_labels(uncut, shape)

    def lungs_on_scan_grid(self, shape: tuple[int, ...], own: np.ndarray | None) -> np.ndarray:
        """The user's `own` mask keeps every voxel it had."""
        if own is None:
            return self.on_scan_grid(self.lungs, shape)
        return name_sides(own, self.on_scan_grid(self.sides, shape))


def name_sides(labels: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Masks number their lungs or lobes in every way, so position decides. A label that spans
    both lungs is cut along `sides`."""
    named = np.zeros(labels.shape, np.uint8)
    for label in np.unique(labels[labels > 0]):
        part = labels == label
        on_right = np.mean(sides[part] == RIGHT)
        named[part] = RIGHT if on_right > 0.9 else LEFT if on_right < 0.1 else sides[part]
    return named

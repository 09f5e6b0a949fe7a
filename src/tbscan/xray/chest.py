"""A film made ready for feature extraction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SIDE = 512


@dataclass(frozen=True, eq=False)
class Chest:
    """All arrays are SIDE x SIDE and upright. `enhanced` is `pixels` after CLAHE."""

    pixels: NDArray[np.uint8]
    enhanced: NDArray[np.uint8]
    lungs: NDArray[np.bool_]

    @property
    def masked(self) -> NDArray[np.uint8]:
        """The enhanced film, black outside the lungs: what the paper's descriptors see."""
        return self.enhanced * self.lungs

"""What screening concludes about one film."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tbscan.xray.preparation import Placement

Decision = Literal["refer", "no_referral", "review"]


@dataclass(frozen=True)
class Assessment:
    """A `review` has a reason and nothing else; the other decisions have a score from 0 to 100.

    `lungs` and `heat` (0 to 1; None for a model without a detector) lie on the upright working
    square. `mask` and `heatmap` bring them back to the input's grid.
    """

    decision: Decision
    score: float | None = None
    reason: str = ""
    zones: str = ""
    correction: str = ""
    placement: Placement | None = None
    lungs: NDArray[np.bool_] | None = None
    heat: NDArray[np.float32] | None = None

    def mask(self, shape: tuple[int, int] | None = None) -> NDArray[np.uint8] | None:
        """0 or 255. `shape` asks for the input's grid at another size, as for a thumbnail."""
        if self.placement is None or self.lungs is None:
            return None
        restored = self.placement.restore(self.lungs * np.uint8(255), shape)
        return (restored > 127) * np.uint8(255)

    def heatmap(self, shape: tuple[int, int] | None = None) -> NDArray[np.uint8] | None:
        """0 to 255, on one scale for all films."""
        if self.placement is None or self.heat is None:
            return None
        return self.placement.restore(np.rint(self.heat * 255).astype(np.uint8), shape)

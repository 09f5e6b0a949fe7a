"""The view that our own networks take: the thorax, cut out of the working square."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.xray.chest import SIDE

# Pleural and apical disease lies outside the lung mask.
MARGIN = 0.09


@dataclass(frozen=True)
class Thorax:
    """A box on the working square, in pixels. Its edges are fractional, so that a mask that
    differs by a few pixels moves the view, and the score, by as little."""

    top: float
    bottom: float
    left: float
    right: float

    @classmethod
    def around(cls, lungs: NDArray[np.bool_]) -> "Thorax":
        top, bottom = _extent(lungs.sum(axis=1))
        left, right = _extent(lungs.sum(axis=0))
        if lung_balance(lungs) < 0.1:
            # One lung is white or gone. Its side of the chest is where the evidence is.
            missing = 1.2 * (right - left)
            if left + right < SIDE:
                right = min(SIDE, right + missing)
            else:
                left = max(0, left - missing)
        tall, wide = MARGIN * (bottom - top), MARGIN * (right - left)
        return cls(top - tall, bottom + tall, left - wide, right + wide)

    @property
    def middle(self) -> int:
        return round((self.left + self.right) / 2)

    def _to_square(self, side: int) -> NDArray[np.float64]:
        across, down = (self.right - self.left) / side, (self.bottom - self.top) / side
        return np.array(
            [[across, 0, self.left + across / 2 - 0.5], [0, down, self.top + down / 2 - 0.5]]
        )

    def cut(self, square: np.ndarray, side: int) -> NDArray[np.float32]:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        source, matrix = square.astype(np.float32), self._to_square(side)
        return cv2.warpAffine(source, matrix, (side, side), None, flags, cv2.BORDER_REPLICATE)

    def coverage(self, mask: NDArray[np.bool_], cells: int) -> NDArray[np.float32]:
        """The share of each cell of the view that the mask covers."""
        return cv2.resize(self.cut(mask, cells * 8), (cells, cells), interpolation=cv2.INTER_AREA)

    def paste(self, view: NDArray[np.float32]) -> NDArray[np.float32]:
        """Lay a map of the view back on the working square."""
        return cv2.warpAffine(view, self._to_square(len(view)), (SIDE, SIDE))


def midline(lungs: NDArray[np.bool_]) -> int | None:
    """The column between the two lungs, or None where only one is seen."""
    columns = lungs.sum(axis=0)
    left, right = _extent(columns)
    start, stop = (round(left + share * (right - left)) for share in (0.3, 0.75))
    inner = columns[start : stop + 1]
    if inner.min() > 0.45 * columns.max():
        return None
    return start + int(np.flatnonzero(inner == inner.min()).mean())


def lung_balance(lungs: NDArray[np.bool_]) -> float:
    """The smaller lung's area over the larger's."""
    areas = [half.sum() for half in np.hsplit(lungs, [midline(lungs) or 0])]
    return float(min(areas) / max(areas))


def _extent(profile: np.ndarray) -> tuple[float, float]:
    total = np.concatenate([[0], np.cumsum(profile + 1e-6)])
    start, stop = np.interp([0.004, 0.996], total / total[-1], np.arange(len(total)))
    return float(start), float(stop)

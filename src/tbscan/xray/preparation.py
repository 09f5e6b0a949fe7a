"""From a film of any size and depth to the 512 px working square, and back."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.errors import InputError
from tbscan.xray.chest import SIDE

SMALLEST_SIDE = 128
# A line of the film belongs to a border when it varies by less than this share of the range.
BORDER_FLATNESS = 0.03
# Burnt-in text and markers are brighter than any bone, so the range ignores each extreme.
RANGE_PERCENTILES = (0.5, 99.5)


@dataclass(frozen=True)
class Placement:
    """Where the working square came from.

    `box` is (top, bottom, left, right) as shares of the input's `shape`. `turns` counts the
    anticlockwise quarter turns that then set it upright.
    """

    shape: tuple[int, int]
    box: tuple[float, float, float, float] = (0, 1, 0, 1)
    turns: int = 0

    def _window(self, rows: int, columns: int) -> tuple[slice, slice]:
        top, bottom, left, right = self.box
        return (
            slice(round(top * rows), round(bottom * rows)),
            slice(round(left * columns), round(right * columns)),
        )

    def place(self, image: np.ndarray) -> np.ndarray:
        """Bring an image that covers the input's grid, at any size, to the working square."""
        inside = image[self._window(*image.shape)]
        return np.ascontiguousarray(np.rot90(shrink(inside, SIDE), self.turns))

    def restore(
        self, square: NDArray[np.uint8], shape: tuple[int, int] | None = None
    ) -> NDArray[np.uint8]:
        canvas = np.zeros(shape or self.shape, np.uint8)
        inside = canvas[self._window(*canvas.shape)]
        turned = np.ascontiguousarray(np.rot90(square, -self.turns))
        inside[:] = cv2.resize(turned, inside.shape[::-1], interpolation=cv2.INTER_LINEAR)
        return canvas


def shrink(image: np.ndarray, side: int) -> np.ndarray:
    """Resize to a square without aliasing."""
    # Area averaging is several times faster by exact halves than by any other factor.
    while min(image.shape) >= 4 * side:
        rows, columns = (length // 2 for length in image.shape)
        even = image[: 2 * rows, : 2 * columns]
        image = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if min(image.shape) >= side else cv2.INTER_CUBIC
    return cv2.resize(image, (side, side), interpolation=method)


def to_square(pixels: np.ndarray) -> tuple[NDArray[np.uint8], Placement]:
    """Trim plain borders, resize, and stretch the grey range to 8 bits."""
    rows, columns = pixels.shape
    if min(rows, columns) < SMALLEST_SIDE:
        raise InputError(f"too small to read: {columns} x {rows} pixels")
    placement = Placement((rows, columns), _inside_borders(pixels))
    return stretch(placement.place(pixels)), placement


def stretch(square: np.ndarray) -> NDArray[np.uint8]:
    low, high = np.percentile(square[::2, ::2], RANGE_PERCENTILES)
    if high - low < 8:
        raise InputError("blank: the picture has almost no contrast")
    scaled = (square.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low))
    return np.rint(np.clip(scaled, 0, 255)).astype(np.uint8)


def enhance(square: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8)).apply(square)


def _inside_borders(pixels: np.ndarray) -> tuple[float, float, float, float]:
    rows, columns = pixels.shape
    top, bottom, left, right = 0, rows, 0, columns
    # Twice, because a white frame often surrounds a black one.
    for _ in range(2):
        top, bottom = _trim(pixels[:, left:right], top, bottom)
        left, right = _trim(pixels[top:bottom].T, left, right)
        if (bottom - top, right - left) == pixels.shape:
            break
    return top / rows, bottom / rows, left / columns, right / columns


def _trim(lines: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """Narrow start:stop past the lines at each end that are plain, but for a little text."""
    samples = np.linspace(0, lines.shape[1] - 1, 64).astype(int)
    ordered = np.sort(lines[start:stop, samples].astype(np.int32), axis=1)
    low, high = ordered[:, 6], ordered[:, -7]
    busy = np.flatnonzero(high - low > BORDER_FLATNESS * (high.max() - low.min()))
    if busy.size == 0 or busy[-1] - busy[0] < SMALLEST_SIDE // 2:
        return start, stop
    return start + int(busy[0]), start + int(busy[-1]) + 1

"""Resampling and morphology in millimetres, so that no rule depends on a scanner's voxel size."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from tbscan.io.volume import Spacing

Box = tuple[slice, ...]

# Finer scans are averaged down to this: it shows a 2 mm wall, and evens out noise and run time.
WORKING_SPACING: Spacing = (2.0, 1.25, 1.25)


def per_slice(operation: Callable[[np.ndarray], np.ndarray], array: np.ndarray) -> np.ndarray:
    return np.stack([operation(plane) for plane in array])


def resize(array: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The same extent on another grid: averaged where coarser, interpolated where finer."""

    def resize_plane(plane: np.ndarray, rows: int, columns: int) -> np.ndarray:
        method = cv2.INTER_AREA if rows * columns < plane.size else cv2.INTER_LINEAR
        return cv2.resize(plane, (columns, rows), interpolation=method)

    def in_plane(stack: np.ndarray) -> np.ndarray:
        if stack.shape[1:] == tuple(shape[1:]):
            return stack
        return per_slice(lambda plane: resize_plane(plane, shape[1], shape[2]), stack)

    def across(stack: np.ndarray) -> np.ndarray:
        if len(stack) == shape[0]:
            return stack
        flat = stack.reshape(len(stack), -1)
        return resize_plane(flat, shape[0], flat.shape[1]).reshape(-1, *stack.shape[1:])

    shrinking = shape[1] < array.shape[1]
    return across(in_plane(array)) if shrinking else in_plane(across(array))


def resize_labels(labels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    for axis in (2, 1, 0):
        centres = (np.arange(shape[axis]) + 0.5) * labels.shape[axis] / shape[axis]
        labels = labels.take(centres.astype(int), axis)
    return labels


def resample(array: np.ndarray, spacing: Spacing, wanted: Spacing) -> tuple[np.ndarray, Spacing]:
    """The array with voxels as near to `wanted` as fill its extent, and their exact size."""
    extent = np.multiply(array.shape, spacing)
    # The nudge keeps a half from rounding differently for float32 and float64 headers.
    shape = np.maximum(np.round(extent / wanted + 0.01), 1).astype(int)
    slices, rows, columns = (extent / shape).tolist()
    return resize(array, shape.tolist()), (slices, rows, columns)


def to_working_grid(hu: np.ndarray, spacing: Spacing) -> tuple[np.ndarray, Spacing]:
    slices, rows, columns = (
        own if own > 0.9 * working else working
        for own, working in zip(spacing, WORKING_SPACING, strict=True)
    )
    return resample(hu, spacing, (slices, rows, columns))


def dilate(mask: np.ndarray, radius: float, spacing: Spacing) -> np.ndarray:
    """By a ball, as a union of discs: OpenCV does this some fifty times faster than SciPy."""
    planes = np.ascontiguousarray(mask).view(np.uint8)
    grown = np.zeros_like(planes)
    occupied = np.flatnonzero(planes.any(axis=(1, 2)))
    for shift in range(int(radius / spacing[0] + 1e-3) + 1):
        kernel = disc(math.sqrt(max(radius**2 - (shift * spacing[0]) ** 2, 0)), spacing)
        for index in occupied:
            plane = cv2.dilate(planes[index], kernel)
            for target in {index - shift, index + shift}:
                if 0 <= target < len(planes):
                    grown[target] |= plane
    return grown.view(bool)


def erode(mask: np.ndarray, radius: float, spacing: Spacing) -> np.ndarray:
    return ~dilate(~mask, radius, spacing)


def disc(radius: float, spacing: Spacing) -> np.ndarray:
    radius += 1e-3  # so that rounding in a header never decides a tie
    rows, columns = (np.arange(-(n := int(radius / step)), n + 1) * step for step in spacing[1:])
    return (np.hypot(rows[:, None], columns) <= radius).astype(np.uint8)


def bounding_box(mask: np.ndarray) -> Box:
    """Of a mask that is not empty."""
    footprint = np.asarray(mask.any(axis=0))
    profiles = mask.any(axis=(1, 2)), footprint.any(axis=1), footprint.any(axis=0)
    return tuple(slice(int(on[0]), int(on[-1]) + 1) for on in map(np.flatnonzero, profiles))


def widen(box: Box, margin: float, spacing: Spacing, shape: Sequence[int]) -> Box:
    steps = (math.ceil(margin / step) for step in spacing)
    return tuple(
        slice(max(part.start - step, 0), min(part.stop + step, length))
        for part, step, length in zip(box, steps, shape, strict=True)
    )


def millilitres(mask: np.ndarray, spacing: Spacing) -> float:
    return int(np.count_nonzero(mask)) * math.prod(spacing) / 1000


def relative(inner: Box, outer: Box) -> Box:
    """`inner` as an index into an array that was cut to `outer`."""
    return tuple(
        slice(part.start - whole.start, part.stop - whole.start)
        for part, whole in zip(inner, outer, strict=True)
    )

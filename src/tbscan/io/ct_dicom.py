"""Stacks the slices of one DICOM series into a volume."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.pixels import iter_pixels
from pydicom.uid import ImplicitVRLittleEndian, JPEGLSTransferSyntaxes

from tbscan.errors import InputError
from tbscan.io.ct_damage import blaming_file
from tbscan.io.ct_dicom_frames import Frame
from tbscan.io.ct_hounsfield import AIR_FLOOR, to_int16
from tbscan.io.volume import MAX_SLICE_GAP_MM, Volume, refuse_oversize

_SAME_PLACE_MM = 0.05
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def read_series(frames: Sequence[Frame]) -> Volume:
    """Unevenly spaced slices are interpolated onto even ones."""
    frames, heights = _stack(frames)
    _refuse_gaps(heights)
    steps = np.diff(heights)
    even = np.abs(heights - np.linspace(heights[0], heights[-1], len(heights))).max() < 0.1
    count = len(frames) if even else round(steps.sum() / max(np.median(steps), 0.5)) + 1
    refuse_oversize((max(count, len(frames)), *frames[0].shape))
    hu = _decode(frames)
    if not even:
        hu = _interpolate(hu, heights, count)
    return Volume.from_array(hu.T, _affine(frames, count))


def _normal(frame: Frame) -> np.ndarray:
    return np.cross(frame.orientation[:3], frame.orientation[3:])


def _stack(frames: Sequence[Frame]) -> tuple[list[Frame], np.ndarray]:
    """The slices that share the commonest plane, once each, with heights along their normal."""
    planes: dict[Frame, list[Frame]] = defaultdict(list)
    for frame in frames:
        planes[next((first for first in planes if _same_plane(first, frame)), frame)].append(frame)
    stack = max(planes.values(), key=len)
    normal = _normal(stack[0])
    heights = np.array([frame.position for frame in stack]) @ normal
    # Of repeated passes over the same place (contrast phases), keep one pass rather than a blend.
    passes = np.array([frame.acquisition for frame in stack])
    reach = {name: np.ptp(heights[passes == name]) for name in sorted(set(passes))}
    longest = max(reach, key=lambda name: reach[name])
    if reach[longest] > 0.9 * np.ptp(heights):
        own = heights[passes == longest]
        if (step := np.diff(np.sort(own)).max()) <= MAX_SLICE_GAP_MM:
            beyond = np.maximum(own.min() - heights, heights - own.max()) > 0.9 * step
            kept = (passes == longest) | beyond
            stack, heights = list(itertools.compress(stack, kept)), heights[kept]
    order = np.argsort(heights, kind="stable")
    order = order[np.diff(heights[order], prepend=-np.inf) > _SAME_PLACE_MM]
    if len(order) < 3:
        raise InputError(f"The series has {len(order)} slice(s). Give the whole series' folder.")
    return [stack[index] for index in order], heights[order]


def _same_plane(one: Frame, other: Frame) -> bool:
    pairs = zip(
        one.orientation + one.pixel_spacing, other.orientation + other.pixel_spacing, strict=True
    )
    return one.shape == other.shape and all(abs(a - b) < 0.002 for a, b in pairs)


def _refuse_gaps(heights: np.ndarray) -> None:
    steps = np.diff(heights)
    gap, usual = steps.max(), np.median(steps)
    if gap > MAX_SLICE_GAP_MM or (gap > 5.5 and gap > 2.5 * usual):
        raise InputError(
            f"There is a gap of {gap:.1f} mm between slices (the usual step is {usual:.1f} mm), "
            "where disease could hide. Copy the whole series again, or use thinner slices."
        )


def _affine(frames: Sequence[Frame], count: int) -> np.ndarray:
    """From the positions, not from SliceThickness or GantryDetectorTilt, which are often wrong."""
    first = frames[0]
    travel = np.subtract(frames[-1].position, first.position)
    offsets = np.array([frame.position for frame in frames]) - first.position
    drift = np.linalg.norm(np.cross(offsets, travel), axis=1).max() / np.linalg.norm(travel)
    if drift > 2:
        raise InputError(f"The slices are shifted against each other by up to {drift:.0f} mm.")
    affine = np.eye(4)
    affine[:3, 0] = np.multiply(first.orientation[:3], first.pixel_spacing[1])
    affine[:3, 1] = np.multiply(first.orientation[3:], first.pixel_spacing[0])
    affine[:3, 2] = travel / (count - 1)
    affine[:3, 3] = first.position
    return _LPS_TO_RAS @ affine


def _decode(frames: Sequence[Frame]) -> np.ndarray:
    hu = np.empty((len(frames), *frames[0].shape), np.int16)
    places: dict[Path, dict[int, int]] = defaultdict(dict)
    for place, frame in enumerate(frames):
        places[frame.path][frame.index] = place
    for path, wanted in places.items():
        with blaming_file(path, "DICOM"):
            dataset = dcmread(path, force=True)
            syntax = dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian).value
            # GDCM, pydicom's first choice, is slower at JPEG-LS and aborts on damaged data.
            plugin = "pyjpegls" if syntax in JPEGLSTransferSyntaxes else ""
            for index, stored in enumerate(iter_pixels(dataset, decoding_plugin=plugin)):
                if index in wanted:
                    place = wanted.pop(index)
                    hu[place] = _rescale(stored, frames[place], dataset)
            if wanted:
                raise ValueError("it has fewer frames than its header lists")
    return hu


def _rescale(stored: np.ndarray, frame: Frame, dataset: Dataset) -> np.ndarray:
    values = stored.astype(np.float32) * frame.slope + frame.intercept
    padding = dataset.get("PixelPaddingValue")
    if isinstance(padding, int) and padding * frame.slope + frame.intercept > 3071:
        values[stored == padding] = AIR_FLOOR
    return to_int16(values[None])[0]


def _interpolate(hu: np.ndarray, heights: np.ndarray, count: int) -> np.ndarray:
    places = np.interp(np.linspace(heights[0], heights[-1], count), heights, range(len(hu)))
    even = np.empty((count, *hu.shape[1:]), np.int16)
    for index, place in enumerate(places):
        below = min(int(place), len(hu) - 2)
        weight = float(place - below)
        even[index] = np.rint((1 - weight) * hu[below] + weight * hu[below + 1])
    return even

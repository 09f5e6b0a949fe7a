"""A film's pixels, with what its file says about it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.errors import InputError

MAX_PIXELS = 100_000_000
# Our result files carry this as their maker, which is how they are known when they come back.
OUR_NAME = "tbscan"


@dataclass(frozen=True)
class FilmTags:
    """What a DICOM header says. Other formats leave all of it empty."""

    patient_id: str = ""
    age: float | None = None
    sex: str = ""
    modality: str = ""
    body_part: str = ""
    view: str = ""


@dataclass(frozen=True)
class Radiograph:
    """A film on the input's own grid.

    `pixels` is (rows, columns), uint8 or uint16, with bone bright. Its range is arbitrary.
    """

    pixels: NDArray[np.uint8] | NDArray[np.uint16]
    tags: FilmTags = FilmTags()


class UnreadableFilmError(InputError):
    """A film with no usable pixels, whose header may still say whose it is."""

    def __init__(self, reason: str, tags: FilmTags | None = None) -> None:
        super().__init__(reason)
        self.tags = tags or FilmTags()


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise InputError(f"too large: {columns} x {rows} pixels, and the limit is 100 megapixels")


def as_grey(array: np.ndarray) -> NDArray[np.uint8] | NDArray[np.uint16]:
    """Numbers of any type, grey or RGB(A), to one unsigned channel in the same order."""
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not shaped or array.size == 0 or array.dtype.kind not in "buif":
        raise InputError(f"not one picture: an array of {array.dtype} with shape {array.shape}")
    check_size(*array.shape[:2])
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype == np.int16:
        array = array.view(np.uint16) ^ np.uint16(0x8000)
    elif array.dtype not in (np.uint8, np.uint16):
        values = array.astype(np.float32)
        if not np.isfinite(values).all():
            raise InputError("damaged: some pixels are not numbers")
        values -= values.min()
        array = np.rint(values * (65535 / (values.max() or 1))).astype(np.uint16)
    if array.ndim == 2:
        return array
    if array.shape[2] < 3:
        return array[..., 0]
    return cv2.cvtColor(np.ascontiguousarray(array[..., :3]), cv2.COLOR_RGB2GRAY)

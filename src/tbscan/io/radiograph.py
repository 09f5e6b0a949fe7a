"""A film's pixels, with what its file says about it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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

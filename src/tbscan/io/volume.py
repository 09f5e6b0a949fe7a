"""A CT scan's voxels with their geometry.

Every array in the CT code has the axes (slice, row, column), running from feet to head, front to
back, and the patient's right to left. Lengths are in mm and densities in Hounsfield units (HU).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from nibabel import orientations
from numpy.typing import NDArray

from tbscan.errors import InputError
from tbscan.io.ct_hounsfield import check_hounsfield, to_int16

MAX_VOXELS = 1_500_000_000
MAX_SLICE_GAP_MM = 8.0
MAX_PIXEL_MM = 3.0
_AXES = orientations.axcodes2ornt("SPL")

Spacing = tuple[float, float, float]


@dataclass(frozen=True)
class Volume:
    """`affine` takes an index of `hu` to RAS mm; `stored_affine` does so for the file's axes."""

    hu: NDArray[np.int16]
    affine: np.ndarray
    stored_affine: np.ndarray

    @classmethod
    def from_array(cls, voxels: np.ndarray, affine: np.ndarray) -> "Volume":
        """`voxels` in HU with any axis order, and the NIfTI (RAS) affine that goes with it."""
        if voxels.ndim != 3 or min(voxels.shape) < 2:
            raise InputError(f"A CT scan has three dimensions; this has the shape {voxels.shape}.")
        turned, turned_affine = to_standard_axes(voxels, affine)
        check_hounsfield(turned)
        volume = cls(to_int16(turned), turned_affine, np.asarray(affine, float))
        _, middle, coarsest = sorted(volume.spacing)
        if coarsest > MAX_SLICE_GAP_MM or middle > MAX_PIXEL_MM:
            size = " x ".join(f"{step:.1f}" for step in volume.spacing[::-1])
            raise InputError(
                f"Voxels of {size} mm are too coarse to measure. "
                f"Use a series with slices at most {MAX_SLICE_GAP_MM:.0f} mm apart."
            )
        return volume

    @property
    def spacing(self) -> Spacing:
        """Slices are measured along their normal, so volumes stay true under gantry tilt."""
        row, column = np.linalg.norm(self.affine[:3, 1:3], axis=0)
        return float(abs(np.linalg.det(self.affine)) / (row * column)), float(row), float(column)

    def to_stored_axes(self, array: np.ndarray) -> np.ndarray:
        """An array shaped like `hu`, in the axis order of the file."""
        stored = orientations.io_orientation(self.stored_affine)
        return orientations.apply_orientation(array, orientations.ornt_transform(_AXES, stored))


def to_standard_axes(array: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine)) < 1e-6:
        raise InputError("The header gives no usable voxel size or direction. Export it again.")
    turn = orientations.ornt_transform(orientations.io_orientation(affine), _AXES)
    turned_affine = affine @ orientations.inv_ornt_aff(turn, array.shape)
    return orientations.apply_orientation(array, turn), turned_affine


def refuse_oversize(shape: Sequence[int]) -> None:
    if math.prod(int(length) for length in shape) > MAX_VOXELS:
        raise InputError(
            f"The volume has {' x '.join(map(str, shape))} voxels, and the limit is "
            f"{MAX_VOXELS / 1e9:.1f} billion. Crop it to the chest."
        )

"""Lays a label volume on a scan's grid."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from tbscan.errors import InputError
from tbscan.io.ct_nifti import read_nifti
from tbscan.io.volume import Volume, to_standard_axes


def read_mask(path: Path, volume: Volume) -> np.ndarray:
    """Whole-number labels shaped like `volume.hu`, aligned by the two affines."""
    stored, affine = to_standard_axes(*read_nifti(path))
    if not (stored.min() >= 0 and stored.max() <= 255):
        raise InputError(f"{path.name} is not a mask: its values are not between 0 and 255.")
    labels = (np.rint(stored) if stored.dtype.kind == "f" else stored).astype(np.uint8, order="C")
    if not labels.any():
        raise InputError(f"The mask {path.name} is empty.")
    to_mask = np.linalg.inv(affine) @ volume.affine
    if labels.shape == volume.hu.shape and np.allclose(to_mask, np.eye(4), atol=1e-3):
        return labels
    aligned: np.ndarray = ndimage.affine_transform(
        labels, to_mask, output_shape=volume.hu.shape, order=0, mode="grid-constant"
    )
    overlap = np.count_nonzero(aligned) * abs(np.linalg.det(to_mask)) / np.count_nonzero(labels)
    if overlap < 0.9:
        raise InputError(
            f"The mask {path.name} does not overlap the scan: by their affines, only "
            f"{overlap:.0%} of it lies inside. Check that it was made from this scan."
        )
    return aligned

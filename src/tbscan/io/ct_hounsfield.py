"""Checks that voxels are in Hounsfield units, and stores them compactly."""

import numpy as np
from numpy.typing import NDArray

from tbscan.errors import InputError

AIR_FLOOR = -1024
_CEILING = 32767


def to_int16(voxels: np.ndarray) -> NDArray[np.int16]:
    """Padding (anything below air, or not a number) becomes air."""
    hu = np.empty(voxels.shape, np.int16)
    for index, plane in enumerate(voxels):
        if plane.dtype == np.int16:
            np.maximum(plane, AIR_FLOOR, out=hu[index])
        else:
            hu[index] = np.rint(np.minimum(np.fmax(plane, AIR_FLOOR, dtype=np.float32), _CEILING))
    return hu


def check_hounsfield(voxels: np.ndarray) -> None:
    sample = voxels[:: max(1, len(voxels) // 40), ::4, ::4].astype(np.float32)
    if cause := _why_not_hounsfield(sample[np.isfinite(sample)]):
        raise InputError(
            f"The values are not Hounsfield units: {cause}. "
            "Export the scan again without windowing or scaling."
        )


def _why_not_hounsfield(values: np.ndarray) -> str:
    if values.size == 0 or values.min() == values.max():
        return "the volume is blank"
    low, high = float(values.min()), float(values.max())
    span = f"they run from {low:.4g} to {high:.4g}"

    def share(start: float, stop: float) -> float:
        return float(np.mean((values >= start) & (values <= stop)))

    if high - low < 100:
        return f"{span}, as in a normalised image or a mask"
    if low >= -128 and high <= 255:
        return f"{span}, as in a windowed 8-bit image"
    if share(850, 1200) > 0.08:
        return f"{span} with soft tissue near 1000, so they carry an offset"
    if -900 < low < 0:
        return f"{span}, so a window has cut off air (-1000)"
    if share(-1100, -700) < 0.005 or share(-150, 150) < 0.03:
        return f"{span} without air near -1000 and tissue near 0, so they are offset or scaled"
    if high < 700 and high > 100 and share(high, high) > 0.002:
        return f"{span}, so a window has cut off bone and calcium"
    return ""

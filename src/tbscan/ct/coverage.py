"""Refuses scans whose lungs are absent, cut off, or not where the header says they are."""

import numpy as np

from tbscan.ct import grid
from tbscan.ct.chest import AERATED_BELOW_HU
from tbscan.ct.network_input import body_centre
from tbscan.errors import InputError
from tbscan.io.volume import Spacing

_MIN_AERATED_ML = 200
# Of the lungs' largest cross-section. Routine scans often clip the very tip of a recess.
_MAX_CUT_SHARE = {"top": 0.08, "bottom": 0.15}
_MAX_OPEN_BORDER = 0.06


def check_lungs(hu: np.ndarray, lung: np.ndarray, shares: np.ndarray, spacing: Spacing) -> None:
    if grid.millilitres(lung & (hu < AERATED_BELOW_HU), spacing) < _MIN_AERATED_ML:
        raise InputError("No lungs were found. Check that this is a CT scan of the chest.")
    areas = lung.sum(axis=(1, 2))
    for end, cut in (("top", areas[-2:].mean()), ("bottom", areas[:2].mean())):
        if cut > _MAX_CUT_SHARE[end] * areas.max():
            raise _partly_covered(f"the scan cuts through them at the {end}")
    _check_direction(hu, lung)
    if _open_border(hu, lung, shares[1:].max(axis=0) > 40, spacing) > _MAX_OPEN_BORDER:
        raise _partly_covered("they reach the edge of the field of view, or air surrounds them")


def _partly_covered(how: str) -> InputError:
    return InputError(f"The lungs are only partly covered: {how}. Use a scan of the whole chest.")


def _open_border(hu: np.ndarray, lung: np.ndarray, known: np.ndarray, spacing: Spacing) -> float:
    """The share of the lungs' outline that has neither chest wall nor mediastinum beyond it."""
    border = ((0, 0), (3, 3), (3, 3))
    flat = (100.0, *spacing[1:])  # within each slice only
    lung = np.pad(lung, border)
    ring = grid.dilate(lung, 7, flat) & ~grid.dilate(lung, 3.5, flat)
    return float(np.pad((hu < -800) & ~known, border, constant_values=True)[ring].mean())


def _check_direction(hu: np.ndarray, lung: np.ndarray) -> None:
    """The chest narrows towards the head and the spine lies behind, whatever a header claims."""
    slices, rows, columns = grid.bounding_box(lung)
    fifth = (slices.stop - slices.start) // 5 + 1
    midline = body_centre(hu[slices])[1]
    upper, lower = (
        np.percentile(np.abs(np.nonzero(end)[2] - midline), 90)
        for end in (lung[slices][-fifth:], lung[slices][:fifth])
    )
    upside_down = upper > 1.15 * lower
    flank = (columns.stop - columns.start) * 2 // 5
    bone = (hu[slices, :, columns.start + flank : columns.stop - flank] > 200).sum(axis=(0, 2))
    depth = (rows.stop - rows.start) // 6
    front = bone[max(rows.start - depth, 0) : rows.start + depth].sum()
    back = bone[rows.stop - depth : rows.stop + depth].sum()
    if upside_down or front > 3 * back + 50:
        wrong = "head and feet" if upside_down else "front and back"
        raise InputError(
            f"The header seems to have {wrong} swapped, so left and right cannot be trusted. "
            "Convert the scan from DICOM again."
        )

"""Finds both lungs, with their disease, and the fluid around them.

The network says what is lung to 3 mm; the scan's own densities then place the border.
"""

import numpy as np
from scipy import ndimage

from tbscan.ct import grid
from tbscan.ct.airways import trace_airways
from tbscan.ct.chest import AERATED_BELOW_HU, Chest, name_sides
from tbscan.ct.components import pieces
from tbscan.ct.coverage import check_lungs
from tbscan.ct.effusion import propose_fluid, split_fluid
from tbscan.ct.network import class_shares
from tbscan.ct.network_input import AIRWAY, FLUID, LEFT, NETWORK_SPACING, RIGHT
from tbscan.errors import InputError
from tbscan.io.volume import Spacing, Volume
from tbscan.nets.session import Network

_MARGIN_MM = 12
# Readers outline a lung along the outer side of its blurred edge.
_PLEURA_HU = -250
_HALF, _PLAUSIBLE = 127, 40


def find_chest(volume: Volume, network: Network, own_lungs: np.ndarray | None = None) -> Chest:
    """`own_lungs` are the user's labels on the volume's grid. They replace the network's lungs."""
    hu, spacing = grid.to_working_grid(volume.hu, volume.spacing)
    coarse, coarse_spacing = grid.resample(hu, spacing, NETWORK_SPACING)
    shares = class_shares(coarse, network)
    _drop_strays(shares, coarse_spacing)
    lung_share = shares[RIGHT].astype(np.int16) + shares[LEFT]
    rough = (
        lung_share > _HALF if own_lungs is None else grid.resize_labels(own_lungs, coarse.shape) > 0
    )
    check_lungs(coarse, rough, shares, coarse_spacing)

    extent = grid.bounding_box(rough | (shares[FLUID] > _HALF))
    scale = np.divide(hu.shape, coarse.shape)
    box = tuple(
        slice(int(part.start * factor), int(part.stop * factor))
        for part, factor in zip(extent, scale, strict=True)
    )
    box = grid.widen(box, _MARGIN_MM, spacing, hu.shape)
    uncut_shape, hu = hu.shape, np.ascontiguousarray(hu[box])

    def fine(share: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(grid.resize(share, uncut_shape)[box])

    sides = np.where(fine(_rightness(shares)) > _HALF, np.uint8(RIGHT), np.uint8(LEFT))
    airways = trace_airways(hu, fine(shares[AIRWAY]) > _HALF, spacing)
    proposed, scraps = propose_fluid(coarse, shares[FLUID])
    fluid, solid = split_fluid(hu, fine(proposed) > _HALF, spacing)
    if own_lungs is None:
        lung = _place_border(hu, fine(lung_share + scraps), spacing) | solid
        lungs = sides * (lung & ~airways & ~fluid)
    else:
        lungs = name_sides(grid.resize_labels(own_lungs, uncut_shape)[box], sides)
        _check_own_lungs(hu, lungs)
    return Chest(hu, spacing, sides, lungs, sides * fluid, airways, box, uncut_shape)


def _drop_strays(shares: np.ndarray, spacing: Spacing) -> None:
    """Keep each side's main piece and what lies level with it; bowel gas or a sinus does not."""
    kept = np.zeros(shares.shape[1:], bool)
    for side in (RIGHT, LEFT):
        found = list(pieces(shares[side].astype(np.int16) + shares[FLUID] > _HALF))
        sizes = [shares[side][box][piece].sum() / 255 for box, piece in found]
        if not found:
            continue
        main = found[np.argmax(sizes)][0]
        for (box, piece), size in zip(found, sizes, strict=True):
            if box == main or (size * np.prod(spacing) > 5000 and _is_upper_part(box, main)):
                kept[box] |= piece
    shares[RIGHT : FLUID + 1] *= grid.dilate(kept, 7, spacing)


def _is_upper_part(box: grid.Box, main: grid.Box) -> bool:
    """Whether a piece lies beside or just above the main piece, clear of the abdomen."""
    level = (3 * main[0].start + main[0].stop) / 4 <= box[0].start <= main[0].stop + 3
    return level and all(
        whole.start <= (part.start + part.stop) / 2 <= whole.stop
        for part, whole in zip(box[1:], main[1:], strict=True)
    )


def _rightness(shares: np.ndarray) -> np.ndarray:
    """Over half where the right lung is the nearer; defined everywhere, for the fluid's sake."""
    right, left = shares[RIGHT].astype(np.float32), shares[LEFT].astype(np.float32)
    lead = right - left
    spread = ndimage.gaussian_filter(lead.mean(axis=0), 8)
    return np.clip(127.5 + lead / 2 + np.sign(spread) * 8, 0, 255).astype(np.uint8)


def _place_border(hu: np.ndarray, share: np.ndarray, spacing: Spacing) -> np.ndarray:
    """Near the border, air is lung; tissue is lung only where disease reaches it from within."""
    aerated = hu < _PLEURA_HU
    likely = share > _HALF
    core = grid.erode(likely, 3.1, spacing)
    disease = grid.dilate(grid.erode(core & ~aerated, 1.5, spacing), 5.2, spacing)
    return core | (aerated & (share > _PLAUSIBLE)) | (likely & disease)


def _check_own_lungs(hu: np.ndarray, lungs: np.ndarray) -> None:
    if np.mean(hu[lungs > 0] < AERATED_BELOW_HU) < 0.25:
        raise InputError(
            "The mask lies mostly on solid tissue. Check that it is this scan's lungs."
        )

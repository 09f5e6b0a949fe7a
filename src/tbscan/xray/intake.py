"""From a film to an upright chest with its lungs, or to the reason why not."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tbscan.errors import InputError
from tbscan.io.radiograph import Radiograph
from tbscan.xray import quality
from tbscan.xray.chest import Chest
from tbscan.xray.lungs import LungFinder
from tbscan.xray.preparation import Placement, enhance, to_square
from tbscan.xray.viewer import glance

_TURNED = (
    "",
    "turned 90 degrees anticlockwise",
    "turned 180 degrees",
    "turned 90 degrees clockwise",
)


@dataclass(frozen=True)
class Intake:
    """`correction` says in words what was put right. `mirrored`: the heart is on the wrong side."""

    chest: Chest
    placement: Placement
    correction: str = ""
    mirrored: bool = False


def take_in(
    film: Radiograph,
    finder: LungFinder,
    own_mask: NDArray[np.uint8] | None = None,
    checks: bool = True,
) -> Intake:
    """Raises InputError for a film that must not be scored. `own_mask` covers the input's grid."""
    if checks:
        _refuse(quality.check_tags(film.tags))
    square, placement = to_square(film.pixels)
    corrections, mirrored = [], False
    if checks:
        seen = as_it_lay = glance(square)
        if seen.turns or seen.negative:
            corrections = ["inverted"] * seen.negative + [_TURNED[seen.turns]]
            placement = replace(placement, turns=seen.turns)
            square = np.rot90(~square if seen.negative else square, seen.turns).copy()
            seen = glance(square)
        _refuse(quality.check_subject(as_it_lay, seen))
        mirrored = seen.mirrored
    enhanced = enhance(square)
    lungs = finder(enhanced) if own_mask is None else placement.place(own_mask) > 127
    if checks or not lungs.any():
        _refuse(quality.check_lungs(lungs))
    correction = ", ".join(filter(None, corrections))
    return Intake(Chest(square, enhanced, lungs), placement, correction, mirrored)


def _refuse(reason: str) -> None:
    if reason:
        raise InputError(reason)

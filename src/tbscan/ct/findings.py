"""Everything tbscan finds in one scan, as a label volume and as numbers."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tbscan.ct import grid
from tbscan.ct.affected import find_affected
from tbscan.ct.calcification import find_calcification
from tbscan.ct.cavities import find_cavities
from tbscan.ct.chest import SIDES, Chest
from tbscan.ct.measurements import Amounts, Measurements


class Finding(IntEnum):
    """The values in a findings mask. The first four together are the affected lung."""

    AFFECTED = 1
    CAVITY = 2
    CAVITY_WALL = 3
    CALCIFICATION = 4
    EFFUSION = 5


@dataclass(frozen=True)
class Findings:
    """`labels` holds a `Finding` for each voxel of the chest, or 0."""

    chest: Chest
    labels: np.ndarray
    measurements: Measurements


def find_all(chest: Chest) -> Findings:
    cavities = find_cavities(chest)
    labels = np.zeros(chest.hu.shape, np.uint8)
    labels[find_affected(chest)] = Finding.AFFECTED
    labels[cavities.walls] = Finding.CAVITY_WALL
    labels[cavities.air] = Finding.CAVITY
    labels[find_calcification(chest)] = Finding.CALCIFICATION
    affected, calcified = chest.lungs[labels > 0], chest.lungs[labels == Finding.CALCIFICATION]
    labels[(chest.fluid > 0) & (labels == 0)] = Finding.EFFUSION

    def amounts(*sides: str) -> Amounts:
        def millilitres(array: np.ndarray) -> float:
            return sum(grid.millilitres(array == SIDES[side], chest.spacing) for side in sides)

        here = [cavity for cavity in cavities.each if cavity.side in sides]
        lung_ml, affected_ml = millilitres(chest.lungs), millilitres(affected)
        return Amounts(
            lung_ml=lung_ml,
            affected_ml=affected_ml,
            affected_percent=100 * affected_ml / lung_ml if lung_ml else 0.0,
            cavity_count=len(here),
            cavity_ml=sum((cavity.air_ml for cavity in here), 0.0),
            cavity_wall_ml=sum((cavity.wall_ml for cavity in here), 0.0),
            calcification_ml=millilitres(calcified),
            effusion_ml=millilitres(chest.fluid),
        )

    measurements = Measurements(amounts(*SIDES), amounts("right"), amounts("left"), cavities.each)
    return Findings(chest, labels, measurements)

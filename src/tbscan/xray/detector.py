"""The lesion detector: a few small networks that each mark disease on a grid over the thorax."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.nets.session import Network
from tbscan.xray import backbone
from tbscan.xray.chest import Chest
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.thorax import Thorax

CELLS = backbone.VIEW_SIDE // 8
# The logit of cells far from the lungs.
SILENT = -12.0
# Taken off the log-sum-exp of the cells, so that 0 lies between normal films and TB.
POOLING_OFFSET = 4.0


def detector_input(chest: Chest) -> NDArray[np.float16]:
    """The stride-8 map, with each cell's share of lung as one more channel."""
    seen = backbone.see(chest)
    return np.concatenate(
        [seen.maps[0], seen.thorax.coverage(chest.lungs, CELLS)[None]], dtype=np.float16
    )


# Not in the registry: it is a grid for the detector, and no vector for the SVM.
DETECTOR_INPUT = FeatureSet("cells", 1, (), detector_input, prepare=backbone.fetch_weights)


@dataclass(frozen=True)
class Detector:
    """`fingerprints` has a row for each film that a member was trained on."""

    members: tuple[bytes, ...]
    fingerprints: np.ndarray

    def __post_init__(self) -> None:
        if not self.members:
            raise ValueError("its detector has no members")

    @classmethod
    def joining(cls, parts: Sequence["Detector"]) -> "Detector":
        seen = np.unique(np.concatenate([part.fingerprints for part in parts]), axis=0)
        return cls(tuple(graph for part in parts for graph in part.members), seen)

    @cached_property
    def _networks(self) -> list[Network]:
        return [Network(graph) for graph in self.members]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Detector, (self.members, self.fingerprints)

    def logits(self, cells: np.ndarray) -> NDArray[np.float32]:
        """CELLS x CELLS, the mean over the members."""
        return np.mean([network(cells[None])[0][0] for network in self._networks], axis=0)


def evidence(logits: NDArray[np.float32]) -> float:
    """One clear spot counts, and so do many faint ones."""
    return float(np.log(np.exp(logits, dtype=np.float64).sum())) - POOLING_OFFSET


def heat_map(logits: NDArray[np.float32], thorax: Thorax) -> NDArray[np.float32]:
    """From 0 to 1 on the working square, on one scale for all films."""
    smooth = cv2.resize(
        cv2.GaussianBlur(logits, (0, 0), 0.5), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC
    )
    # A gentle slope, so that dense disease still has a peak in 8 bits.
    return thorax.paste(0.5 + 0.5 * np.tanh(smooth / 3))

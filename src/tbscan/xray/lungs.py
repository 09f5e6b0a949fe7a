"""Finds the lungs on the working square."""

import hashlib
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.io.container import Container, blaming, read_container
from tbscan.nets.session import Network
from tbscan.xray.chest import SIDE
from tbscan.xray.preparation import shrink

KIND = "lung network"
SHIPPED = Path(__file__).parent / "weights" / "lungs.tbscan"
SMALLEST_PART = 0.003 * SIDE**2


class LungFinder:
    """A DeepLabv3+ graph that takes `side` x `side` pixels."""

    def __init__(self, graph: bytes, side: int, name: str) -> None:
        self.graph, self.side, self.name = graph, side, name

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "LungFinder":
        with blaming(path, KIND):
            return cls.stored_in(read_container(path, KIND))

    @classmethod
    def stored_in(cls, container: Container) -> "LungFinder":
        entry = container.manifest["lungs"]
        return cls(container.graphs["lungs"], int(entry["side"]), str(entry["name"]))

    @property
    def manifest(self) -> dict[str, object]:
        return {"lungs": {"name": self.name, "side": self.side}}

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()[:16]

    @cached_property
    def _network(self) -> Network:
        return Network(self.graph)

    def __reduce__(self) -> tuple[type, tuple[bytes, int, str]]:
        return LungFinder, (self.graph, self.side, self.name)

    def __call__(self, enhanced: NDArray[np.uint8]) -> NDArray[np.bool_]:
        (logits,) = self._network(shrink(enhanced, self.side)[None, None] / np.float32(255))
        return refine(cv2.resize(logits[0, 0], (SIDE, SIDE), interpolation=cv2.INTER_LINEAR) > 0)


def refine(rough: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The paper's boundary refinement, by morphological gradient.

    The gradient is the band where the outline is in doubt. Each pixel in it follows the majority
    of its neighbours; then specks are dropped and holes filled.
    """
    mask = rough.astype(np.uint8)
    band = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    mask = np.where(band, cv2.blur(mask * np.uint8(255), (5, 5)) >> 7, mask)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    parts = [outline for outline in outlines if cv2.contourArea(outline) >= SMALLEST_PART]
    return cv2.drawContours(np.zeros_like(mask), parts, -1, 1, cv2.FILLED) > 0

"""The hybrid classifier: several feature sets, each thinned out, joined under one SVM.

Scoring needs NumPy alone. Training is in `hybrid_fit`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tbscan.errors import TbscanError
from tbscan.learn.kernels import KERNELS
from tbscan.learn.machine import Machine
from tbscan.learn.settings import check_settings

# A feature that hardly varies in training, such as a HOG cell at the lungs' edge, can lie
# hundreds of deviations out on a new film and would decide the result alone.
FURTHEST_DEVIATION = 5.0

ALLOWED: dict[str, tuple[Any, ...]] = {
    "selection": ("none", "swarm", "auto", "random"),
    "join": ("equal", "unweighted"),
    "kernel": KERNELS,
    "share": (0.001, 1),
    "particles": (1, 10_000),
    "iterations": (0, 10_000),
    "inertia": (0, 1),
    "cognitive": (0, 4),
    "social": (0, 4),
    "target": (0, 1),
    "C": (1e-9, 1e9),
    "scale": (1e-3, 1e6),
    "evaluations": (1, 1000),
    "patience": (1, 1000),
}


@dataclass(frozen=True)
class HybridSettings:
    """`selection` keeps all of each set ("none"), the `share` that a swarm finds ("swarm"), as
    many as a swarm finds best ("auto"), or a random `share` ("random", a control).

    `join` gives each set ("equal") or each feature ("unweighted") the same weight. With `search`,
    Bayesian search replaces `kernel`, `C` and `scale`.
    """

    selection: str = "none"
    share: float = 0.5
    particles: int = 20
    iterations: int = 15
    inertia: float = 0.7
    cognitive: float = 1.5
    social: float = 1.5
    target: float = 1.0
    join: str = "equal"
    kernel: str = "linear"
    C: float = 3.0
    scale: float = 1.0
    search: bool = False
    evaluations: int = 30
    patience: int = 15

    def __post_init__(self) -> None:
        check_settings(self, **ALLOWED)


@dataclass(frozen=True)
class Block:
    """What is kept of a set of `length` features: `columns`, with their training statistics."""

    length: int
    columns: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """A feature that was constant in training becomes 0."""
        if values.ndim != 2 or values.shape[1] != self.length:
            raise TbscanError(f"Expected rows of {self.length} features, not {values.shape}.")
        if not np.isfinite(values).all():
            raise TbscanError("A feature is not a finite number.")
        centred = values[:, self.columns].astype(np.float64) - self.mean
        varied = self.deviation > 0
        scaled = np.divide(centred, self.deviation, out=np.zeros_like(centred), where=varied)
        return np.clip(scaled, -FURTHEST_DEVIATION, FURTHEST_DEVIATION)

    def keep(self, mask: np.ndarray) -> "Block":
        return Block(self.length, self.columns[mask], self.mean[mask], self.deviation[mask])


def join(kept: Mapping[str, Block], blocks: Mapping[str, np.ndarray], equal: bool) -> np.ndarray:
    """The SVM's input: the sets side by side, in the order of `kept`."""
    if missing := [name for name in kept if name not in blocks]:
        raise TbscanError(f"The classifier needs the feature set {missing[0]!r}.")
    return np.hstack(
        [
            block.standardise(np.asarray(blocks[name]))
            / (math.sqrt(len(block.columns)) if equal else 1)
            for name, block in kept.items()
        ]
    )


@dataclass(frozen=True)
class Hybrid:
    kept: Mapping[str, Block]
    equal: bool
    machine: Machine

    def decision(self, blocks: Mapping[str, np.ndarray]) -> np.ndarray:
        """The SVM's value for each film, positive for TB. A block has one row a film."""
        return self.machine.decision(join(self.kept, blocks, self.equal))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Numeric arrays only; the sets' names are part of the keys."""
        svm = self.machine
        arrays = {
            "svm.settings": np.array([KERNELS.index(svm.kernel), svm.C, svm.scale, self.equal]),
            "svm.vectors": svm.vectors,
            "svm.coefficients": np.append(svm.coefficients, svm.intercept),
        }
        for place, (name, block) in enumerate(self.kept.items()):
            arrays[f"layout.{name}"] = np.array([place, block.length])
            arrays[f"columns.{name}"] = block.columns
            arrays[f"statistics.{name}"] = np.array([block.mean, block.deviation])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Arrays under other keys are ignored."""
        try:
            names = [key.removeprefix("layout.") for key in arrays if key.startswith("layout.")]
            names.sort(key=lambda name: int(arrays[f"layout.{name}"][0]))
            kept = {name: _read_block(arrays, name) for name in names}
            kernel, C, scale, equal = map(float, arrays["svm.settings"])
            vectors, weights = arrays["svm.vectors"], arrays["svm.coefficients"]
            width = sum(len(block.columns) for block in kept.values())
            _require(width > 0 and weights.ndim == 1 and vectors.shape == (len(weights) - 1, width))
            _require(all(np.isfinite(part).all() for part in (vectors, weights, C, scale)))
            _require(kernel in range(len(KERNELS)) and scale > 0)
            machine = Machine(
                KERNELS[int(kernel)], C, scale, vectors, weights[:-1], float(weights[-1])
            )
        except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
            raise TbscanError("The classifier's arrays are damaged or incomplete.") from error
        return cls(kept, bool(equal), machine)


def _read_block(arrays: Mapping[str, np.ndarray], name: str) -> Block:
    length = int(arrays[f"layout.{name}"][1])
    columns, statistics = arrays[f"columns.{name}"], arrays[f"statistics.{name}"]
    _require(columns.ndim == 1 and columns.dtype.kind in "iu")
    _require(columns.min() >= 0 and columns.max() < length)
    _require(statistics.shape == (2, len(columns)) and np.isfinite(statistics).all())
    return Block(length, columns, *statistics)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("inconsistent arrays")

"""Labelled scans as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tbscan.learn.folds import Split, patient_splits


@dataclass(frozen=True)
class Cohort:
    """One row a scan. `table` has NaN for a missing clinical value. `scores` is None where the
    labels give only the level."""

    features: tuple[str, ...]
    clinical: tuple[str, ...]
    table: np.ndarray
    high: np.ndarray
    scores: np.ndarray | None
    patients: np.ndarray

    def take(self, rows: np.ndarray) -> "Cohort":
        scores = None if self.scores is None else self.scores[rows]
        table, high, patients = self.table[rows], self.high[rows], self.patients[rows]
        return Cohort(self.features, self.clinical, table, high, scores, patients)

    def columns(self, names: Sequence[str]) -> np.ndarray:
        return self.table[:, [self.features.index(name) for name in names]]

    def splits(self, count: int, seed: int) -> list[Split]:
        return patient_splits(self.high, self.patients, count, seed)

    @property
    def targets(self) -> np.ndarray:
        """What squared errors are measured against: the scores, or failing those the level."""
        return (self.high if self.scores is None else self.scores).astype(float)

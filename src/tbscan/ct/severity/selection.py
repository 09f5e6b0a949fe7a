"""Chooses features, from training scans alone."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_selection import chi2

from tbscan.ct.measurements import HISTOGRAM_FEATURES
from tbscan.ct.severity.cohort import Cohort
from tbscan.learn.metrics import auc

_CHI_SQUARE_KEEPS = 13
# Without these, the paper's 26 features are the 17 that its tree chooses from.
_HIGH_HU_BINS = HISTOGRAM_FEATURES[11:]
_MOST_FORWARD = 6


def by_chi_square(cohort: Cohort, table: np.ndarray) -> Sequence[str]:
    """Features are first brought to 0..1: chi-square would otherwise rank them by their units."""
    unit = (table - table.min(axis=0)) / np.maximum(np.ptp(table, axis=0), 1e-12)
    with np.errstate(invalid="ignore"):
        strength = np.nan_to_num(chi2(unit, cohort.targets)[0])
    ranked = (cohort.features[index] for index in np.argsort(-strength, kind="stable"))
    return [name for name in ranked if name not in _HIGH_HU_BINS][:_CHI_SQUARE_KEEPS]


def forward(cohort: Cohort, table: np.ndarray, criterion: str) -> Sequence[str]:
    """Adds features while a ridge regression's leave-one-out MSE or AUC improves.

    That has a closed form, which makes it cheap enough to repeat inside every inner fold.
    """
    scaled = (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-12)
    targets = cohort.high.astype(float) if criterion == "auc" else cohort.targets

    def loss(columns: list[int]) -> float:
        design = np.c_[scaled[:, columns], np.ones(len(table))]
        solver = np.linalg.solve(design.T @ design + np.diag([1.0] * len(columns) + [0]), design.T)
        errors = (targets - design @ (solver @ targets)) / (1 - (design * solver.T).sum(axis=1))
        if criterion == "auc":
            return -(auc(cohort.high, targets - errors) or 0)
        return float(np.mean(errors**2))

    chosen: list[int] = []
    best = np.inf
    while len(chosen) < min(_MOST_FORWARD, table.shape[1]):
        others = (index for index in range(table.shape[1]) if index not in chosen)
        value, index = min((loss([*chosen, index]), index) for index in others)
        if value >= best:
            break
        best, chosen = value, [*chosen, index]
    return [cohort.features[index] for index in chosen]

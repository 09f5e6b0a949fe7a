"""Nested cross-validation, and RMSE and AUC with 95% intervals."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from tbscan.ct.severity.cohort import Cohort
from tbscan.ct.severity.fitting import Search
from tbscan.learn.metrics import Estimate, mean_by_patient, measure


@dataclass(frozen=True)
class Performance:
    """`rmse` has no value where the labels give only the level."""

    rmse: Estimate
    auc: Estimate


@dataclass(frozen=True)
class Evaluation:
    """`overall` is the whole procedure, the choice of model included: the figure to quote.

    `models` has each recipe on the same folds, and `chosen` the choice made inside each fold.
    """

    scores: np.ndarray
    p_high: np.ndarray
    folds: np.ndarray | None
    overall: Performance
    baseline: Performance
    models: dict[str, Performance]
    chosen: tuple[str, ...]


def cross_validate(cohort: Cohort, search: Search, count: int) -> Evaluation:
    each = {recipe.name: search.held_out(recipe, cohort, count) for recipe in search.recipes}
    scores, folds = np.zeros((2, len(cohort.high)), int)
    p_high, means = np.zeros((2, len(cohort.high)))
    chosen = []
    for fold, (training, held) in enumerate(cohort.splits(count, search.seed)):
        chosen.append(search.choose(cohort.take(training)).name)
        scores[held], p_high[held] = (values[held] for values in each[chosen[-1]])
        folds[held], means[held] = fold, cohort.targets[training].mean()
    models = {name: performance(cohort, *predictions) for name, predictions in each.items()}
    overall = performance(cohort, scores, p_high)
    return Evaluation(
        scores, p_high, folds, overall, baseline(cohort, means), models, tuple(chosen)
    )


def baseline(cohort: Cohort, means: np.ndarray) -> Performance:
    """Predicting the training mean ranks nobody, so its AUC is one half."""
    return Performance(_rmse(cohort, means), Estimate(0.5))


def performance(cohort: Cohort, scores: np.ndarray, p_high: np.ndarray) -> Performance:
    return Performance(
        _rmse(cohort, scores), measure(cohort.high, p_high, p_high >= 0.5, cohort.patients).auc
    )


def _rmse(cohort: Cohort, scores: np.ndarray) -> Estimate:
    if cohort.scores is None:
        return Estimate()
    squared = mean_by_patient((scores - cohort.scores) ** 2, cohort.patients)
    return Estimate(*(None if end is None else math.sqrt(end) for end in astuple(squared)))

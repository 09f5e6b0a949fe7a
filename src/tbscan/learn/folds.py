"""Splits that never put one patient on both sides."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbscan.errors import TbscanError

Split = tuple[NDArray[np.intp], NDArray[np.intp]]


class TooFewPatientsError(TbscanError, ValueError):
    """Also a ValueError, which is what scikit-learn expects of an estimator."""


def patient_folds(
    labels: ArrayLike, patients: ArrayLike | None, count: int, seed: int
) -> NDArray[np.intp]:
    """Each case's fold, from 0, with every label spread evenly over the folds.

    The order of the cases does not matter. A patient with several labels counts under the
    highest. Without `patients`, every case is its own. Fewer patients than `count` give fewer
    folds.
    """
    if count < 2:
        raise ValueError(f"Cross-validation needs at least 2 folds, not {count}.")
    _, kind = np.unique(labels, return_inverse=True)
    _, owner, sizes = np.unique(
        range(len(kind)) if patients is None else patients, return_inverse=True, return_counts=True
    )
    stratum = np.zeros(len(sizes), np.intp)
    np.maximum.at(stratum, owner, kind)

    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled = np.zeros((kind.max(initial=0) + 1, count), np.intp)
    fold = np.empty(len(sizes), np.intp)
    # Patients with many cases go first, so that the single ones can even the folds out.
    for patient in shuffled[np.lexsort((-sizes[shuffled], stratum[shuffled]))]:
        fold[patient] = np.lexsort((filled.sum(axis=0), filled[stratum[patient]]))[0]
        filled[stratum[patient], fold[patient]] += sizes[patient]
    return fold[owner]


def patient_splits(
    labels: ArrayLike, patients: ArrayLike | None, count: int, seed: int
) -> list[Split]:
    """(training, held-out) indices for each of `patient_folds`, both classes in all training."""
    folds, truth = patient_folds(labels, patients, count, seed), np.asarray(labels)
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
    if not splits or any(len(np.unique(truth[training])) < 2 for training, _ in splits):
        raise TooFewPatientsError(
            "Too few patients: a training fold would hold only one class. "
            "Add patients with and without the disease."
        )
    return splits

"""An SVM tuned by Bayesian search, as a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from tbscan.errors import TbscanError
from tbscan.learn.estimator import two_classes
from tbscan.learn.folds import Split, patient_splits
from tbscan.learn.gram import solve, validation_accuracy
from tbscan.learn.kernels import apply_kernel
from tbscan.learn.machine import Machine
from tbscan.learn.search import bayesian_search


def fit_machine(
    features: np.ndarray, labels: np.ndarray, kernel: str, C: float, scale: float
) -> Machine:
    """An SVM with the given settings, for labels 0 and 1."""
    solution = solve(_kernel_of(features @ features.T, kernel, scale), labels, C, patience=200)
    if not solution.converged:
        raise TbscanError(f"The {kernel} SVM does not converge with C = {C:g}. Choose a lower C.")
    if kernel == "linear":
        vectors, coefficients = (solution.coefficients @ features)[None], np.ones(1)
    else:
        support = solution.coefficients != 0
        vectors, coefficients = features[support], solution.coefficients[support]
    return Machine(kernel, C, scale, vectors, coefficients, solution.intercept)


def accuracy_of_settings(
    features: np.ndarray, labels: np.ndarray, splits: Sequence[Split]
) -> Callable[[str, float, float], float]:
    """Validation accuracy as a function of (kernel, C, scale), all from one Gram matrix."""
    dots = features @ features.T
    return lambda kernel, C, scale: validation_accuracy(
        _kernel_of(dots, kernel, scale), labels, splits, C
    )


def _kernel_of(dots: np.ndarray, kernel: str, scale: float) -> np.ndarray:
    return apply_kernel(kernel, scale, dots, dots.diagonal(), dots.diagonal())


class TunedSVM(ClassifierMixin, BaseEstimator):
    """Chooses among four kernels, and C and the kernel scale from 0.001 to 1000.

    The search stops after `evaluations`, or when validation accuracy has stalled for `patience`
    of them. After fitting, `trials_` lists them, `best_` is the chosen one and `machine_` the
    SVM trained with it on all rows.
    """

    def __init__(
        self, *, evaluations: int = 30, patience: int = 15, folds: int = 5, random_state: int = 0
    ) -> None:
        self.evaluations = evaluations
        self.patience = patience
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's patient: no validation split divides one."""
        features, self.classes_, labels = two_classes(self, X, y)
        splits = patient_splits(labels, groups, self.folds, self.random_state)
        self.trials_ = bayesian_search(
            accuracy_of_settings(features, labels, splits),
            float(np.mean(np.einsum("ij,ij->i", features, features))),
            self.evaluations,
            self.patience,
            self.random_state,
        )
        best = self.best_ = max(self.trials_, key=lambda trial: trial.accuracy)
        self.machine_ = fit_machine(features, labels, best.kernel, best.C, best.scale)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.machine_.decision(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

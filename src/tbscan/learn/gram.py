"""SVMs on Gram matrices, so that the features are multiplied once for all folds."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from tbscan.learn.folds import Split

# A large C on classes that overlap takes libsvm minutes. Sensible settings need under 10 steps.
STEPS_PER_CASE = 100


@dataclass(frozen=True)
class Solution:
    """`coefficients` has one entry a training case, 0 for those that are no support vector."""

    coefficients: np.ndarray
    intercept: float
    converged: bool


def solve(kernel: np.ndarray, labels: np.ndarray, C: float, patience: int = 1) -> Solution:
    """`patience` multiplies the number of steps that the solver may take."""
    steps = patience * STEPS_PER_CASE * max(len(labels), 100)
    # libsvm keeps the kernel in float32, which a cubic one with a small scale would overflow.
    # Dividing by a power of two changes no rounding.
    unit = 2.0 ** np.frexp(kernel.diagonal().max())[1]
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        svm = SVC(kernel="precomputed", C=C * unit, max_iter=steps).fit(kernel / unit, labels)
    coefficients = np.zeros(len(labels))
    coefficients[svm.support_] = svm.dual_coef_[0] / unit
    return Solution(coefficients, float(svm.intercept_[0]), svm.fit_status_ == 0)


def validation_accuracy(
    kernel: np.ndarray, labels: np.ndarray, splits: Sequence[Split], C: float
) -> float:
    """The mean accuracy over the splits, or that of guessing if the solver does not converge."""
    accuracies = []
    for training, held_out in splits:
        rows = kernel[training]
        solution = solve(rows.take(training, axis=1), labels[training], C)
        if not solution.converged:
            return 0.5
        decisions = (solution.coefficients @ rows)[held_out] + solution.intercept
        accuracies.append(np.mean((decisions > 0) == labels[held_out]))
    return float(np.mean(accuracies))

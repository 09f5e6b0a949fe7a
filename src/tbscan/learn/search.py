"""Bayesian search for an SVM's kernel, C and kernel scale."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from tbscan.learn.kernels import KERNELS

# C and the scale both run from 0.001 to 1000.
EXPONENTS = (-3.0, 3.0)
RANDOM_STARTS = 4
CANDIDATES = 1000
LINEAR = KERNELS.index("linear")


@dataclass(frozen=True)
class Trial:
    kernel: str
    C: float
    scale: float
    accuracy: float


def bayesian_search(
    accuracy: Callable[[str, float, float], float],
    squared_length: float,
    evaluations: int,
    patience: int,
    seed: int,
) -> list[Trial]:
    """Every trial of `accuracy(kernel, C, scale)`, in order.

    It starts from each kernel at the scale of the data, whose rows have about `squared_length`,
    and stops after `evaluations`, or once `patience` guided trials in a row have gained nothing.
    """
    random = np.random.default_rng(seed)
    starts = np.vstack([_natural_points(squared_length), _random_points(RANDOM_STARTS, random)])
    points: list[np.ndarray] = []
    trials: list[Trial] = []
    stalled = 0
    while len(trials) < evaluations and stalled < patience:
        found = [trial.accuracy for trial in trials]
        guided = len(trials) >= len(starts)
        point = _most_promising(np.array(points), found, random) if guided else starts[len(trials)]
        settings = KERNELS[int(point[0])], float(10 ** point[1]), float(10 ** point[2])
        points.append(point)
        trials.append(Trial(*settings, accuracy(*settings)))
        stalled = stalled + 1 if guided and trials[-1].accuracy <= max(found) else 0
    return trials


def _natural_points(squared_length: float) -> np.ndarray:
    """A point is (kernel number, log10 C, log10 scale). The linear kernel has no scale."""
    size = math.log10(max(squared_length, 1e-12))
    kernels = np.arange(len(KERNELS))
    exponents = np.where(kernels[:, None] == LINEAR, (-size, 0), (0, size / 2))
    return np.c_[kernels, np.clip(exponents, *EXPONENTS)]


def _random_points(count: int, random: np.random.Generator) -> np.ndarray:
    kernels = random.integers(len(KERNELS), size=count)
    penalties, scales = random.uniform(*EXPONENTS, (2, count))
    return np.c_[kernels, penalties, scales * (kernels != LINEAR)]


def _most_promising(
    tried: np.ndarray, accuracies: list[float], random: np.random.Generator
) -> np.ndarray:
    """The candidate with the highest expected improvement under a Gaussian process."""

    def coordinates(points: np.ndarray) -> np.ndarray:
        return np.c_[np.eye(len(KERNELS))[points[:, 0].astype(int)], points[:, 1:]]

    covariance = Matern(1.5, (0.7, 5), nu=2.5) + WhiteKernel(0.01, "fixed")
    process = GaussianProcessRegressor(covariance, normalize_y=True)
    # A length scale that ends on its bound is as usable as any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        process.fit(coordinates(tried), accuracies)
    candidates = _random_points(CANDIDATES, random)
    mean, deviation = process.predict(coordinates(candidates), return_std=True)
    gain = (mean - max(accuracies)) / deviation
    return np.asarray(candidates[np.argmax(deviation * (gain * norm.cdf(gain) + norm.pdf(gain)))])

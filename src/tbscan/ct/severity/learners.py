"""Fits each kind of learner with scikit-learn, and keeps only its arrays.

Every learner takes features, targets, its one setting and a seed.
"""

import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tbscan.ct.severity.predictors import (
    LEAF,
    Linear,
    Neighbours,
    Perceptron,
    Predictor,
    SupportVectors,
    Trees,
)

_TREES = 100
_OUTLIER_SHARES = (0, 0.05, 0.1, 0.2)


def forest(features: np.ndarray, targets: np.ndarray, depth: int, seed: int) -> Trees:
    """As RandomForestRegressor, which spends four fifths of its time checking each tiny tree."""
    random, features = np.random.RandomState(seed), features.astype(np.float32)
    with config_context(skip_parameter_validation=True):
        trees = [
            DecisionTreeRegressor(max_depth=depth, random_state=random)
            .fit(features[drawn], targets[drawn], check_input=False)
            .tree_
            for drawn in random.randint(len(targets), size=(_TREES, len(targets)))
        ]
    return _joined(trees, [tree.value[:, 0, 0] for tree in trees])


def decision_tree(features: np.ndarray, targets: np.ndarray, leaf_percent: int, seed: int) -> Trees:
    fitted = DecisionTreeClassifier(
        min_samples_leaf=leaf_percent / 100, min_impurity_decrease=0.01, random_state=seed
    ).fit(features, targets)
    return _joined([fitted.tree_], [fitted.classes_[fitted.tree_.value[:, 0].argmax(axis=1)]])


def _joined(trees: Sequence[Any], values: Sequence[np.ndarray]) -> Trees:
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    shift = np.repeat(roots, [tree.node_count for tree in trees])
    left, right, feature, threshold = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold")
    )
    left, right = (np.where(child == LEAF, LEAF, child + shift) for child in (left, right))
    return Trees(
        roots, left, right, feature.clip(0), threshold, np.concatenate(values, dtype=float)
    )


def trimmed_linear(features: np.ndarray, targets: np.ndarray, folds: int, seed: int) -> Linear:
    """Drops the worst-fitting training cases. Their share is judged on whole held-out folds."""
    fold = np.random.default_rng(seed).permutation(len(targets)) % folds

    def held_out_error(share: float) -> float:
        error = 0.0
        for held in (fold == number for number in np.unique(fold)):
            fitted = _without_outliers(features[~held], targets[~held], share)
            error += np.square(fitted(features[held]) - targets[held]).sum()
        return error

    return _without_outliers(features, targets, min(_OUTLIER_SHARES, key=held_out_error))


def _without_outliers(features: np.ndarray, targets: np.ndarray, share: float) -> Linear:
    design = np.c_[features, np.ones(len(features))]
    residuals = np.abs(design @ np.linalg.lstsq(design, targets)[0] - targets)
    kept = np.argsort(residuals)[: len(targets) - int(share * len(targets))]
    solution = np.linalg.lstsq(design[kept], targets[kept])[0]
    return Linear(solution[:-1], np.array(solution[-1]))


def support_vectors(features: np.ndarray, targets: np.ndarray, cost: int, _: int) -> Predictor:
    gamma = 1 / features.shape[1]
    fitted = SVC(C=cost, gamma=gamma).fit(features, targets)
    # libsvm packs each vector's weights against the other classes into one column.
    owner = np.repeat(range(len(fitted.classes_)), fitted.n_support_)
    weights = [
        fitted.dual_coef_[second - 1] * (owner == first)
        + fitted.dual_coef_[first] * (owner == second)
        for first, second in itertools.combinations(range(len(fitted.classes_)), 2)
    ]
    points, classes = fitted.support_vectors_, fitted.classes_.astype(float)
    return SupportVectors(
        points, np.transpose(weights), fitted.intercept_, np.array(gamma), classes
    )


def neighbours(features: np.ndarray, targets: np.ndarray, count: int, _: int) -> Neighbours:
    return Neighbours(features, targets.astype(float), np.array(count))


def perceptron(features: np.ndarray, targets: np.ndarray, units: int, seed: int) -> Perceptron:
    # Stopping before convergence is part of the regularisation.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = MLPRegressor(
            hidden_layer_sizes=(units,), solver="lbfgs", alpha=1.0, max_iter=100, random_state=seed
        ).fit(features, targets)
    (hidden, output), (hidden_bias, output_bias) = fitted.coefs_, fitted.intercepts_
    return Perceptron(hidden, hidden_bias, output[:, 0], output_bias)


LEARNERS: dict[str, Callable[[np.ndarray, np.ndarray, int, int], Predictor]] = {
    "forest": forest,
    "tree": decision_tree,
    "linear": trimmed_linear,
    "svm": support_vectors,
    "knn": neighbours,
    "mlp": perceptron,
}

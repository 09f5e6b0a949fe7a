"""Fitted learners as plain arrays: a model file holds no code, and scoring needs only NumPy."""

from dataclasses import dataclass

import numpy as np

LEAF = -1


@dataclass(frozen=True)
class Trees:
    """The mean of one or more trees. Their nodes are in one list, children after their parent."""

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.left != LEAF)
        if not ((self.left[inner] > inner) & (self.right[inner] > inner)).all():
            raise ValueError("a tree has a loop")

    def __call__(self, features: np.ndarray) -> np.ndarray:
        # scikit-learn compares in single precision.
        features = features.astype(np.float32)
        nodes = np.tile(self.roots, (len(features), 1))
        while (inner := self.left[nodes] != LEAF).any():
            values = np.take_along_axis(features, self.feature[nodes], axis=1)
            children = np.where(
                values <= self.threshold[nodes], self.left[nodes], self.right[nodes]
            )
            nodes = np.where(inner, children, nodes)
        return np.asarray(self.value[nodes].mean(axis=1))


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    intercept: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(features @ self.weights + self.intercept)


@dataclass(frozen=True)
class Perceptron:
    """One hidden layer of rectified units."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        hidden = np.maximum(features @ self.hidden + self.hidden_bias, 0)
        return np.asarray(hidden @ self.output + self.output_bias)


@dataclass(frozen=True)
class Neighbours:
    points: np.ndarray
    targets: np.ndarray
    count: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        order = np.argsort(_squared_distances(features, self.points), axis=1, kind="stable")
        return np.asarray(self.targets[order[:, : int(self.count)]].mean(axis=1))


@dataclass(frozen=True)
class SupportVectors:
    """An RBF machine for each pair of classes. They vote; a lone one gives a graded answer."""

    points: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    gamma: np.ndarray
    classes: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.gamma * _squared_distances(features, self.points))
        decisions = kernel @ self.weights + self.intercepts
        if len(self.classes) == 2:
            second = (1 + np.tanh(decisions[:, 0])) / 2
            return np.asarray((1 - second) * self.classes[0] + second * self.classes[1])
        winners = np.where(decisions > 0, *np.triu_indices(len(self.classes), 1))
        votes = (winners[..., None] == np.arange(len(self.classes))).sum(axis=1)
        return np.asarray(self.classes[votes.argmax(axis=1)])


def _squared_distances(features: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(np.square(features[:, None] - points).sum(axis=2))


Predictor = Trees | Linear | Perceptron | Neighbours | SupportVectors

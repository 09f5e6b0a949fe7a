"""Feature selection by particle swarm, as a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from tbscan.learn.estimator import two_classes
from tbscan.learn.folds import Split, patient_splits
from tbscan.learn.gram import validation_accuracy
from tbscan.learn.particles import Flight, Mask, fly

VALIDATION_FOLDS = 3
SUBSETS_PER_CENTRE = 15


class LinearFitness:
    """The cross-validated accuracy of a linear SVM on a subset of the features.

    Its penalty is `C` over the number of features, so that subsets of any size compare fairly.
    """

    def __init__(
        self, features: np.ndarray, labels: np.ndarray, splits: Sequence[Split], C: float
    ) -> None:
        self._columns = np.ascontiguousarray(features.T, np.float64)
        self._labels, self._splits, self._C = labels, splits, C
        self._known: dict[bytes, float] = {}
        self._recent: list[Mask] = []
        self._centre = np.zeros(len(self._columns), bool)
        self._centre_gram = np.zeros((len(labels), len(labels)))

    def __call__(self, mask: Mask) -> float:
        key = np.packbits(mask).tobytes()
        if key not in self._known:
            self._known[key] = validation_accuracy(
                self._from_centre(mask), self._labels, self._splits, self._C / mask.sum()
            )
            self._follow(mask)
        return self._known[key]

    def _follow(self, mask: Mask) -> None:
        """Once the swarm has gathered, a subset differs little from what most recent ones keep."""
        self._recent.append(mask)
        if len(self._recent) == SUBSETS_PER_CENTRE:
            centre = np.mean(self._recent, axis=0) > 0.5
            self._centre_gram = self._from_centre(centre)
            self._centre, self._recent = centre, []

    def _from_centre(self, mask: Mask) -> np.ndarray:
        if (mask ^ self._centre).sum() >= mask.sum():
            return self._gram_of(mask)
        gram = self._gram_of(mask & ~self._centre)
        gram += self._centre_gram
        gram -= self._gram_of(self._centre & ~mask)
        return gram

    def _gram_of(self, mask: Mask) -> np.ndarray:
        chosen = self._columns[mask]
        return np.asarray(chosen.T @ chosen)


class SwarmSelector(SelectorMixin, BaseEstimator):
    """Keeps the `share` of standardised features on which a linear SVM validates best.

    With `share=None` the swarm also finds how many to keep. It stops at the `target` accuracy
    or after `iterations`. After fitting, `fitness_` is the best validation accuracy, which the
    search has made optimistic, and `history_` is its course.
    """

    def __init__(
        self,
        share: float | None = 0.5,
        *,
        particles: int = 20,
        iterations: int = 15,
        inertia: float = 0.7,
        cognitive: float = 1.5,
        social: float = 1.5,
        target: float = 1.0,
        C: float = 3.0,
        folds: int = VALIDATION_FOLDS,
        random_state: int = 0,
    ) -> None:
        self.share = share
        self.particles = particles
        self.iterations = iterations
        self.inertia = inertia
        self.cognitive = cognitive
        self.social = social
        self.target = target
        self.C = C
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's patient: no validation split divides one."""
        if self.share is not None and not 0 < self.share <= 1:
            raise ValueError(f"share must be above 0 and at most 1, or None, not {self.share}.")
        features, _, labels = two_classes(self, X, y)
        splits = patient_splits(labels, groups, self.folds, self.random_state)
        flight = self.search(LinearFitness(features, labels, splits, self.C), features.shape[1])
        self.support_, self.history_ = flight.selected, flight.history
        self.fitness_ = flight.history[-1]
        return self

    def search(self, fitness: Callable[[Mask], float], features: int) -> Flight:
        """Run this swarm on any fitness."""
        return fly(
            fitness,
            features,
            self.share,
            particles=self.particles,
            iterations=self.iterations,
            inertia=self.inertia,
            cognitive=self.cognitive,
            social=self.social,
            target=self.target,
            seed=self.random_state,
        )

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

"""Fits a recipe on some films. A fit sees no film but those it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from tbscan.api import detectors
from tbscan.api.dataset import Dataset
from tbscan.api.extraction import PAINTED_COPY
from tbscan.api.workers import Workers
from tbscan.errors import TbscanError
from tbscan.learn.folds import patient_folds
from tbscan.learn.hybrid_fit import fit_hybrid
from tbscan.learn.threshold import threshold_for
from tbscan.xray.detector import Detector
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import Recipe
from tbscan.xray.scorer import Scorer, encode

# Copies stop here, since the SVM's time and memory grow with the square of its rows.
MOST_SVM_ROWS = 4000
FEWEST_UNSEEN_CASES = 10


@dataclass(frozen=True)
class Training:
    """Accepted films, each with the inner fold in which it is held out."""

    films: Dataset
    folds: np.ndarray

    def __post_init__(self) -> None:
        if not self.held_out or any(
            len(set(self.films.labels[~rest])) < 2 for rest in self.held_out
        ):
            cases = int(self.films.labels.sum())
            raise TbscanError(
                f"Too few patients: {cases} films with TB and {len(self.films) - cases} without "
                "are left to train on, and every fold needs both. Add patients."
            )

    @classmethod
    def of(cls, films: Dataset, recipe: Recipe, seed: int) -> "Training":
        """Each site is dealt into the folds by itself, so that all folds hold all sites."""
        films = films.accepted().with_copies_joined()
        _, first, owner = np.unique(films.patients, return_index=True, return_inverse=True)
        homes, folds = films.sites[first][owner], np.zeros(len(films), int)
        for here in (homes == home for home in set(homes)):
            folds[here] = patient_folds(
                films.labels[here], films.patients[here], recipe.threshold_folds, seed
            )
        return cls(films, folds)

    @property
    def held_out(self) -> list[np.ndarray]:
        return [self.folds == fold for fold in np.unique(self.folds)]


@dataclass(frozen=True)
class Fitted:
    """`held_out` has an out-of-fold score for each training film."""

    scorer: Scorer
    threshold: float
    held_out: np.ndarray


def fit(trainings: Sequence[Training], recipe: Recipe, seed: int, workers: Workers) -> list[Fitted]:
    """The threshold comes from the inner folds, and their detectors together are the fit's own."""
    plans = [
        [
            _Part(one.films, inner=False),
            *(_Part(one.films.subset(~rest), inner=True) for rest in one.held_out),
        ]
        for one in trainings
    ]
    # In cross-validation, each inner part belongs to two outer folds. It is fitted once.
    # The slow ones go first, so that no worker is left with one at the end.
    queue = sorted(chain(*plans), key=lambda part: (part.inner, len(part.films)), reverse=True)
    parts = {part.key: part for part in queue}
    fitting = workers.map(
        partial(_fit_part, recipe=recipe, seed=seed), list(parts.values()), "Fitting"
    )
    scorers = dict(zip(parts, fitting, strict=True))
    fitted = []
    for training, plan in zip(trainings, plans, strict=True):
        whole, *inner = (scorers[part.key] for part in plan)
        held_out = np.empty(len(training.films))
        for scorer, rest in zip(inner, training.held_out, strict=True):
            held_out[rest] = scores(scorer, training.films.subset(rest))
        if recipe.detector and not whole.detector:
            whole = replace(
                whole, detector=Detector.joining([one.detector for one in inner if one.detector])
            )
        fitted.append(Fitted(whole, _threshold(training.films, held_out, recipe), held_out))
    return fitted


def scores(scorer: Scorer, films: Dataset) -> np.ndarray:
    """NaN for a refused film."""
    return np.array([np.nan if one.refusal else scorer(one.extracted)[0] for one in films.samples])


@dataclass(frozen=True)
class _Part:
    films: Dataset
    inner: bool

    @property
    def key(self) -> tuple[object, ...]:
        return self.inner, *(sample.film.path for sample in self.films.samples)


def _fit_part(part: _Part, recipe: Recipe, seed: int) -> Scorer:
    films = part.films
    copies = np.clip(MOST_SVM_ROWS // len(films) - 1, 0, min(recipe.copies, PAINTED_COPY - 1))
    rows = [
        (one.film, view) for one in films.samples for view in (one.stored, *one.copies[:copies])
    ]
    codebooks, blocks = {}, {}
    for name in recipe.sets:
        extracted = [np.load(view[name]) for _, view in rows]
        if codebook := feature_set(name).codebook:
            codebooks[name] = codebook.learn(extracted, seed)
        blocks[name] = np.stack([encode(name, one, codebooks) for one in extracted])
    labels, patients = [film.label for film, _ in rows], [film.patient for film, _ in rows]
    scorer = Scorer(
        recipe, codebooks, fit_hybrid(blocks, labels, patients, recipe.classifier, seed)
    )
    if detectors.borrows(recipe):
        return replace(scorer, detector=detectors.shipped_detector())
    if recipe.detector and part.inner:
        return replace(scorer, detector=detectors.train_member(films, recipe.detector, seed))
    return scorer


def _threshold(films: Dataset, held_out: np.ndarray, recipe: Recipe) -> float:
    cases = (films.labels == 1) & films.adults
    unseen = cases & ~detectors.seen_by_detector(recipe, films)
    if unseen.sum() >= min(FEWEST_UNSEEN_CASES, cases.sum()):
        return threshold_for(held_out[unseen], recipe.sensitivity)
    # The borrowed detector knows these cases, so their scores alone would set it too high.
    return min(
        threshold_for(held_out[cases], recipe.sensitivity), detectors.shipped_model().threshold
    )

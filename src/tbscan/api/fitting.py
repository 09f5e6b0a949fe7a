"""Fits a recipe on some films. Nothing here sees any film but those it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tbscan.api.dataset import Dataset
from tbscan.api.workers import Workers
from tbscan.learn.folds import patient_splits
from tbscan.learn.hybrid_fit import fit_hybrid
from tbscan.learn.threshold import threshold_for
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import Recipe
from tbscan.xray.scorer import Scorer, as_score, encode
from tbscan.xray.settings import ADULT_AGE


@dataclass(frozen=True)
class Fitted:
    """`held_out` has an out-of-fold score for each accepted training film."""

    scorer: Scorer
    threshold: float
    held_out: np.ndarray


def needed_sets(recipe: Recipe) -> tuple[str, ...]:
    """What `load_dataset` must extract for this recipe."""
    return recipe.sets


def fit(trainings: Sequence[Dataset], recipe: Recipe, seed: int, workers: Workers) -> list[Fitted]:
    """Each of `trainings` is fitted by itself, with inner folds of its own for the threshold."""
    trainings = [training.accepted() for training in trainings]
    splits = [
        patient_splits(training.labels, training.patients, recipe.threshold_folds, seed)
        for training in trainings
    ]
    parts = [
        part
        for training, inner in zip(trainings, splits, strict=True)
        for part in (training, *(training.subset(kept) for kept, _ in inner))
    ]
    scorers = workers.map(partial(fit_scorer, recipe=recipe, seed=seed), parts, "Fitting")
    fitted = []
    for training, inner in zip(trainings, splits, strict=True):
        scorer, held_out = next(scorers), np.empty(len(training))
        for _, rest in inner:
            held_out[rest] = scores(next(scorers), training.subset(rest))
        cases = (training.labels == 1) & adults(training)
        fitted.append(Fitted(scorer, threshold_for(held_out[cases], recipe.sensitivity), held_out))
    return fitted


def fit_scorer(training: Dataset, recipe: Recipe, seed: int) -> Scorer:
    """Without a threshold, and so without the inner folds."""
    training = training.accepted()
    codebooks, blocks = {}, {}
    for name in recipe.sets:
        extracted = training.extracted(name)
        if codebook := feature_set(name).codebook:
            codebooks[name] = codebook.learn(extracted, seed)
        blocks[name] = np.stack([encode(name, one, codebooks) for one in extracted])
    hybrid = fit_hybrid(blocks, training.labels, training.patients, recipe.classifier, seed)
    return Scorer(recipe, codebooks, hybrid)


def scores(scorer: Scorer, films: Dataset) -> np.ndarray:
    """0 to 100, where 50 is the classifier's own boundary; NaN for a refused film."""
    return np.array(
        [
            np.nan
            if sample.refusal
            else as_score(
                scorer.value(
                    {
                        name: sample.extracted(name)
                        for name in sample.stored
                        if name in scorer.recipe.sets
                    }
                )
            )
            for sample in films.samples
        ]
    )


def adults(films: Dataset) -> np.ndarray:
    """Those not known to be children; everyone, if that would leave out a whole class."""
    ages = np.array([sample.film.age for sample in films.samples], float)
    grown = ~(ages < ADULT_AGE)
    return grown if set(films.labels[grown]) == set(films.labels) else np.ones(len(films), bool)

"""Which lesion detector a fit gets: the shipped one, or members trained on the films' outlines."""

import hashlib
from dataclasses import replace
from functools import cache

import numpy as np

from tbscan.api.dataset import Dataset
from tbscan.api.extraction import LESIONS
from tbscan.api.progress import log
from tbscan.api.train_extra import needing_torch
from tbscan.errors import TbscanError
from tbscan.io.cache import cache_folder, cached
from tbscan.xray.detector import DETECTOR_INPUT, Detector
from tbscan.xray.model import XrayModel
from tbscan.xray.recipe import DetectorSettings, Recipe

# With fewer, a new detector would be worse than the shipped one.
FEWEST_OUTLINED_FILMS = 100
# Raise it when the network or its training changes, so that no cached member is used.
TRAINING_VERSION = 1


def settle_detector(recipe: Recipe, films: Dataset) -> Recipe:
    """Decide "auto" once, on all the films, so that every fold does the same."""
    if recipe.detector is None or recipe.detector.source != "auto":
        return recipe
    outlined = sum(bool(sample.film.outline and sample.film.label) for sample in films.samples)
    source = "own" if outlined >= FEWEST_OUTLINED_FILMS else "shipped"
    log.info(
        "%d TB films have lesion outlines, so the detector is %s.",
        outlined,
        "trained anew" if source == "own" else "the shipped one",
    )
    return replace(recipe, detector=replace(recipe.detector, source=source))


def borrows(recipe: Recipe) -> bool:
    return recipe.detector is not None and recipe.detector.source == "shipped"


@cache
def shipped_model() -> XrayModel:
    return XrayModel.load()


def shipped_detector() -> Detector:
    if (detector := shipped_model().scorer.detector) is None:
        raise TbscanError("The shipped model has no lesion detector. Install tbscan again.")
    return detector


def seen_by_detector(recipe: Recipe, films: Dataset) -> np.ndarray:
    """The films on which a borrowed detector would look better than it is."""
    return (
        films.among(shipped_detector().fingerprints)
        if borrows(recipe)
        else np.zeros(len(films), bool)
    )


def train_member(training: Dataset, settings: DetectorSettings, seed: int) -> Detector:
    """It learns from the sites that have outlines or, where none has, from film labels alone."""
    outlined = [sample.film.site for sample in training.samples if sample.film.outline]
    teachers = training.subset(np.isin(training.sites, outlined))
    teachers = teachers if len(set(teachers.labels)) == 2 else training
    films = [
        (
            sample.film.label,
            [
                (view[DETECTOR_INPUT.name], view[LESIONS])
                for view in (sample.stored, *sample.copies)
            ],
        )
        for sample in teachers.samples
    ]
    named = [
        (label, [path.parts[-2:] for view in views for path in view]) for label, views in films
    ]
    key = hashlib.sha256(repr((named, float(settings.epochs), seed)).encode()).hexdigest()[:32]

    def train() -> np.ndarray:
        with needing_torch():
            from tbscan.training.detector import Example, fit_member
        # Members that start differently err differently, which is what their mean gains from.
        graph = fit_member([Example(*film) for film in films], settings.epochs, int(key[:8], 16))
        return np.frombuffer(graph, np.uint8)

    graph = np.load(cached(cache_folder(), f"member-{TRAINING_VERSION}", key, train)).tobytes()
    return Detector((graph,), teachers.fingerprints)

"""Labelled films with their features, extracted on workers and kept in the cache."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tbscan.api.extraction import Extraction, Sample
from tbscan.api.lung_source import LungSource
from tbscan.api.paths import Paths, as_paths
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.errors import TbscanError
from tbscan.io.cache import cache_folder
from tbscan.io.labels import LabelledFilm, read_labelled_films
from tbscan.xray.features.registry import feature_set
from tbscan.xray.fingerprint import matches
from tbscan.xray.recipe import Recipe
from tbscan.xray.settings import ADULT_AGE

# Large collections need fewer copies of each film, and the cache would grow to many gigabytes.
MOST_COPIES_IN_ALL = 8000


@dataclass(frozen=True)
class Dataset:
    """Every film has a patient here: one that the labels give none is its own."""

    samples: Sequence[Sample]
    lungs: LungSource

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def labels(self) -> np.ndarray:
        return np.array([sample.film.label for sample in self.samples], int)

    @property
    def patients(self) -> np.ndarray:
        return np.array([sample.film.patient for sample in self.samples], str)

    @property
    def sites(self) -> np.ndarray:
        return np.array([sample.film.site for sample in self.samples], str)

    @property
    def adults(self) -> np.ndarray:
        """Those not known to be children; everyone, if that would leave out a whole class."""
        grown = ~(np.array([sample.film.age for sample in self.samples], float) < ADULT_AGE)
        return grown if set(self.labels[grown]) == set(self.labels) else np.ones(len(self), bool)

    @property
    def fingerprints(self) -> np.ndarray:
        return np.array([sample.fingerprint for sample in self.accepted().samples])

    def among(self, known: np.ndarray) -> np.ndarray:
        """Which films have one of the `known` fingerprints, or a patient in common with such."""
        prints = (sample.fingerprint for sample in self.samples)
        seen = [one is not None and bool(matches(one, known).any()) for one in prints]
        return np.isin(self.patients, self.patients[np.flatnonzero(seen)])

    def with_copies_joined(self) -> "Dataset":
        """Patients who have the same picture become one patient."""
        names, owner = np.unique(self.patients, return_inverse=True)
        holders, prints = (
            owner[np.array([not one.refusal for one in self.samples], bool)],
            self.fingerprints,
        )
        first_copies = np.array([matches(one, prints).argmax() for one in prints], int)
        ends = holders, holders[first_copies]
        links = coo_array((np.ones(len(holders)), ends), shape=(len(names),) * 2)
        _, group = connected_components(links, directed=False)
        _, first_member = np.unique(group, return_index=True)
        joined = zip(self.samples, names[first_member[group[owner]]].tolist(), strict=True)
        samples = [replace(one, film=replace(one.film, patient=name)) for one, name in joined]
        return replace(self, samples=samples)

    def subset(self, chosen: ArrayLike) -> "Dataset":
        """`chosen` is indices or a boolean mask."""
        places = np.arange(len(self))[np.asarray(chosen)] if np.size(chosen) else []
        return replace(self, samples=[self.samples[place] for place in places])

    def accepted(self) -> "Dataset":
        return self.subset([not sample.refusal for sample in self.samples])

    def extracted(self, name: str) -> list[np.ndarray]:
        """One array a film, before any codebook. Call it on accepted films only."""
        return [sample.extracted(feature_set(name)) for sample in self.samples]


def load_dataset(
    data: Paths,
    sets: Iterable[str],
    lungs: LungSource | None = None,
    *,
    recipe: Recipe | None = None,
    for_training: bool = True,
    checks: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Dataset:
    """Extract `sets` and all that `recipe` needs.

    An unreadable film is an error. One that the quality `checks` refuse stays, marked.
    """
    films = read_labelled_films(as_paths(data))
    copies = min(recipe.copies, MOST_COPIES_IN_ALL // len(films)) if recipe and for_training else 0
    source, cache = lungs or LungSource.of(None), cache_folder().absolute()
    job = Extraction(tuple(sets), recipe, copies, source, checks, cache, Path.cwd())
    for one in job.all_sets:
        one.prepare()
    samples = list(Workers(jobs, scheduler).map(job, films, "Reading films", stop_at))
    if refused := [sample for sample in samples if sample.refusal]:
        log.warning("The quality checks refused %d of %d films:", len(refused), len(samples))
        for sample in refused[:10]:
            log.warning("  %s: %s", sample.film.path, sample.refusal)
    return Dataset(samples, job.lungs)


def stop_at(film: LabelledFilm, reason: str) -> NoReturn:
    raise TbscanError(f"{film.path}: {reason}. Replace the film, or take it out of the labels.")

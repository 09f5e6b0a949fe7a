"""Labelled films with their features, extracted on workers and kept in the cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tbscan.api.lung_source import LungSource
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.errors import InputError, TbscanError
from tbscan.io.cache import cache_folder, cached, content_key
from tbscan.io.film import read_film
from tbscan.io.labels import LabelledFilm, read_labelled_films
from tbscan.xray import quality
from tbscan.xray.features.registry import feature_set
from tbscan.xray.fingerprint import fingerprint, matches

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True)
class Sample:
    """A film that the quality checks refused has a `refusal`, and no fingerprint or features.

    A film with a `doubt` goes to a reader if it scores low.
    """

    film: LabelledFilm
    refusal: str = ""
    doubt: str = ""
    fingerprint: np.ndarray | None = None
    stored: Mapping[str, Path] = field(default_factory=dict)

    def extracted(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.stored[name]))


@dataclass(frozen=True)
class Dataset:
    """Every film has a patient here, and copies of one picture have the same."""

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

    def subset(self, chosen: ArrayLike) -> "Dataset":
        """`chosen` is indices or a boolean mask."""
        places = np.arange(len(self))[np.asarray(chosen)] if np.size(chosen) else []
        return replace(self, samples=[self.samples[place] for place in places])

    def accepted(self) -> "Dataset":
        return self.subset([not sample.refusal for sample in self.samples])

    def extracted(self, name: str) -> list[np.ndarray]:
        """One array a film, before any codebook. Call it on accepted films only."""
        return [sample.extracted(name) for sample in self.samples]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def load_dataset(
    data: Paths,
    sets: Iterable[str],
    lungs: LungSource | None = None,
    *,
    checks: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Dataset:
    """An unreadable film is an error. One that the quality `checks` refuse stays, marked."""
    films = read_labelled_films(as_paths(data))
    job = _Extraction(
        tuple(sets), lungs or LungSource.of(None), checks, cache_folder().absolute(), Path.cwd()
    )
    for name in job.sets:
        feature_set(name).prepare()
    samples = list(Workers(jobs, scheduler).map(job, films, "Reading films", stop_at))
    if refused := [sample for sample in samples if sample.refusal]:
        log.warning("The quality checks refused %d of %d films:", len(refused), len(samples))
        for sample in refused[:10]:
            log.warning("  %s: %s", sample.film.path, sample.refusal)
    return Dataset(_with_patients(samples), job.lungs)


def stop_at(film: LabelledFilm, reason: str) -> NoReturn:
    raise TbscanError(f"{film.path}: {reason}. Replace the film, or take it out of the labels.")


@dataclass(frozen=True)
class _Extraction:
    sets: tuple[str, ...]
    lungs: LungSource
    checks: bool
    cache: Path
    working_folder: Path

    def __call__(self, film: LabelledFilm) -> Sample:
        radiograph = read_film(self.working_folder / film.path)
        tags = radiograph.tags
        age = tags.age if film.age is None else film.age
        film = replace(film, patient=film.patient or tags.patient_id, age=age)
        try:
            chest = self.lungs.take_in(radiograph, film.path, self.checks).chest
        except InputError as refusal:
            return Sample(film, refusal=str(refusal))
        key = content_key(chest.pixels, chest.lungs)
        stored = {
            one.name: cached(
                self.cache, f"{one.name}-{one.version}", key, partial(one.extract, chest)
            )
            for one in map(feature_set, self.sets)
        }
        doubt = quality.check_before_clearing(chest.lungs) if self.checks else ""
        return Sample(film, "", doubt, fingerprint(chest), stored)


def _with_patients(samples: list[Sample]) -> list[Sample]:
    """A film without a patient is its own, and a picture that occurs twice joins its patients."""
    names, owner = np.unique(
        [
            sample.film.patient or f"{sample.film.site}/{sample.film.path.stem}"
            for sample in samples
        ],
        return_inverse=True,
    )
    seen = [place for place, sample in enumerate(samples) if sample.fingerprint is not None]
    prints = np.array([samples[place].fingerprint for place in seen])
    first_copies = np.array([matches(one, prints).argmax() for one in prints], int)
    ends = owner[seen], owner[seen][first_copies]
    links = coo_array((np.ones(len(seen)), ends), shape=(len(names),) * 2)
    _, group = connected_components(links, directed=False)
    _, first_member = np.unique(group, return_index=True)
    return [
        replace(sample, film=replace(sample.film, patient=str(names[first_member[group[place]]])))
        for sample, place in zip(samples, owner, strict=True)
    ]

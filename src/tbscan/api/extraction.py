"""What a worker does with one labelled film: checks it, and puts its features in the cache."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from tbscan.api.lung_source import LungSource
from tbscan.errors import InputError
from tbscan.io.cache import cached, content_key
from tbscan.io.film import read_film
from tbscan.io.labels import LabelledFilm
from tbscan.xray import quality
from tbscan.xray.augmentation import VERSION, training_copy, with_gross_disease
from tbscan.xray.chest import Chest
from tbscan.xray.detector import CELLS, DETECTOR_INPUT
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.features.registry import feature_set
from tbscan.xray.fingerprint import fingerprint
from tbscan.xray.recipe import Recipe
from tbscan.xray.scorer import needed_sets
from tbscan.xray.thorax import Thorax

LESIONS = "lesions"
# This copy of a normal film has disease painted in. Only the detector learns from it.
PAINTED_COPY = 6


@dataclass(frozen=True)
class Sample:
    """`stored` names the cached array of each set, and `copies` does so for the altered copies.

    A film that the quality checks refused has a `refusal` and nothing else. One with a `doubt`
    goes to a reader if it scores low.
    """

    film: LabelledFilm
    refusal: str = ""
    doubt: str = ""
    fingerprint: np.ndarray | None = None
    stored: Mapping[str, Path] = field(default_factory=dict)
    copies: tuple[Mapping[str, Path], ...] = ()

    def extracted(self, one: FeatureSet) -> np.ndarray:
        return np.asarray(np.load(self.stored[one.name]))


@dataclass(frozen=True)
class Extraction:
    """`sets` are taken from the film alone, and what `recipe` needs also from its `copies`."""

    sets: tuple[str, ...]
    recipe: Recipe | None
    copies: int
    lungs: LungSource
    checks: bool
    cache: Path
    working_folder: Path

    @property
    def for_recipe(self) -> list[FeatureSet]:
        return needed_sets(self.recipe) if self.recipe else []

    @property
    def all_sets(self) -> list[FeatureSet]:
        return [*map(feature_set, self.sets), *self.for_recipe]

    def __call__(self, film: LabelledFilm) -> Sample:
        radiograph = read_film(self.working_folder / film.path)
        age = radiograph.tags.age if film.age is None else film.age
        patient = film.patient or radiograph.tags.patient_id or f"{film.site}/{film.path.stem}"
        film = replace(film, patient=patient, age=age)
        try:
            intake = self.lungs.take_in(radiograph, film.path, self.checks)
        except InputError as refusal:
            return Sample(film, refusal=str(refusal))
        chest = intake.chest
        lesions = np.zeros_like(chest.lungs)
        if film.outline and film.label and DETECTOR_INPUT in self.for_recipe:
            lesions = intake.placement.place(film.outline.draw(intake.placement.shape)) > 127
        key = content_key(chest.pixels, chest.lungs)
        store = partial(self._store, chest, lesions, film.label, key)
        return Sample(
            film,
            doubt=quality.check_before_clearing(chest.lungs) if self.checks else "",
            fingerprint=fingerprint(chest),
            stored=store(0, self.all_sets),
            copies=tuple(store(copy + 1, self.for_recipe) for copy in range(self.copies)),
        )

    def _store(
        self,
        chest: Chest,
        lesions: np.ndarray,
        label: int,
        key: str,
        copy: int,
        sets: list[FeatureSet],
    ) -> dict[str, Path]:
        painted = label == 0 and copy == PAINTED_COPY

        @cache
        def view() -> tuple[Chest, np.ndarray]:
            # Seeded by the picture, so that a copy depends on no other film.
            rng = np.random.default_rng([int(key, 16), copy])
            shown, marked = with_gross_disease(chest, rng) if painted else (chest, lesions)
            return training_copy(shown, marked, rng) if copy else (shown, marked)

        def extract(one: FeatureSet) -> np.ndarray:
            return one.extract(view()[0])

        def lesion_cells() -> np.ndarray:
            shown, marked = view()
            return Thorax.around(shown.lungs).coverage(marked, CELLS).astype(np.float16)

        name = f"{key}-{'painted' if painted else 'copy'}{copy}-{VERSION}" if copy else key
        stored = {
            one.name: cached(self.cache, f"{one.name}-{one.version}", name, partial(extract, one))
            for one in sets
        }
        if DETECTOR_INPUT in sets:
            folder = f"{LESIONS}-{DETECTOR_INPUT.version}"
            stored[LESIONS] = cached(
                self.cache, folder, f"{name}-{content_key(lesions)}", lesion_cells
            )
        return stored

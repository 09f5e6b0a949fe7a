"""What a recipe learns, and the score that it gives a film."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from tbscan.errors import TbscanError
from tbscan.learn.hybrid import Hybrid
from tbscan.xray.detector import DETECTOR_INPUT, Detector, evidence
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import Recipe


@dataclass(frozen=True)
class Scorer:
    recipe: Recipe
    codebooks: Mapping[str, np.ndarray]
    hybrid: Hybrid
    detector: Detector | None = None

    def __call__(
        self, extract: Callable[[FeatureSet], np.ndarray]
    ) -> tuple[float, np.ndarray | None]:
        """A film's score and the detector's logits. `extract` gives a set's array for the film."""
        blocks = {
            name: encode(name, extract(feature_set(name)), self.codebooks)[None]
            for name in self.recipe.sets
        }
        value, logits = float(self.hybrid.decision(blocks)[0]), None
        if self.detector and (settings := self.recipe.detector):
            logits = self.detector.logits(extract(DETECTOR_INPUT))
            value = settings.svm_weight * value + settings.weight * evidence(logits)
        if not np.isfinite(value):
            raise TbscanError("The model gave no number for a film. Copy or train it again.")
        # The classifier's own boundary lands on 50. The score is no probability.
        return round(50 + 50 * float(np.tanh(value / 2)), 1), logits


def encode(name: str, extracted: np.ndarray, codebooks: Mapping[str, np.ndarray]) -> np.ndarray:
    codebook = feature_set(name).codebook
    return codebook.encode(extracted, codebooks[name]) if codebook else extracted


def needed_sets(recipe: Recipe) -> list[FeatureSet]:
    return [*map(feature_set, recipe.sets), *([DETECTOR_INPUT] if recipe.detector else [])]

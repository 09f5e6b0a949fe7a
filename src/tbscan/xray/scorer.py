"""What a recipe learns, and the score that it gives a film."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tbscan.learn.hybrid import Hybrid
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import Recipe


@dataclass(frozen=True)
class Scorer:
    recipe: Recipe
    codebooks: Mapping[str, np.ndarray]
    hybrid: Hybrid

    def value(self, extracted: Mapping[str, np.ndarray]) -> float:
        """Positive for TB. `extracted` has what each of the recipe's sets extracts from the film."""
        blocks = {
            name: encode(name, extracted[name], self.codebooks)[None] for name in self.recipe.sets
        }
        return float(self.hybrid.decision(blocks)[0])


def encode(name: str, extracted: np.ndarray, codebooks: Mapping[str, np.ndarray]) -> np.ndarray:
    codebook = feature_set(name).codebook
    return codebook.encode(extracted, codebooks[name]) if codebook else extracted


def as_score(value: float) -> float:
    """0 to 100, with the classifier's own boundary at 50. It is no probability."""
    return round(50 + 50 * float(np.tanh(value / 2)), 1)

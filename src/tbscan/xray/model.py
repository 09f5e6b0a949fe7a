"""A trained X-ray model and its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.errors import TbscanError
from tbscan.io.container import Container, blaming, read_container, write_container
from tbscan.learn.hybrid import Hybrid
from tbscan.xray import fingerprint
from tbscan.xray.features.registry import feature_set
from tbscan.xray.lungs import LungFinder
from tbscan.xray.recipe import Recipe
from tbscan.xray.scorer import Scorer
from tbscan.xray.settings import MODEL_KIND, SHIPPED_MODEL


@dataclass(frozen=True)
class XrayModel:
    """`fingerprints` has a row for each film whose label went into the model."""

    scorer: Scorer
    lungs: LungFinder
    threshold: float
    figures: Mapping[str, Any]
    fingerprints: np.ndarray
    digest: str = ""

    def save(self, path: Path) -> None:
        scorer = self.scorer
        manifest = {
            "recipe": scorer.recipe.to_table(),
            "extractors": {name: feature_set(name).version for name in scorer.recipe.sets},
            "threshold": self.threshold,
            "figures": self.figures,
            **self.lungs.manifest,
        }
        arrays = {"fingerprints": self.fingerprints, **scorer.hybrid.to_arrays()}
        arrays |= {f"codebook.{name}": words for name, words in scorer.codebooks.items()}
        write_container(path, Container(MODEL_KIND, manifest, arrays, {"lungs": self.lungs.graph}))

    @classmethod
    def load(cls, path: Path = SHIPPED_MODEL) -> "XrayModel":
        stored = read_container(path, MODEL_KIND)
        with blaming(path, MODEL_KIND):
            recipe = Recipe.from_table(stored.manifest["recipe"])
            sets = [feature_set(name) for name in recipe.sets]
            if any(stored.manifest["extractors"][one.name] != one.version for one in sets):
                raise TbscanError(
                    f"{path} needs other feature extractors. Upgrade tbscan to use it."
                )
            codebooks = {
                one.name: stored.arrays[f"codebook.{one.name}"] for one in sets if one.codebook
            }
            return cls(
                Scorer(recipe, codebooks, Hybrid.from_arrays(stored.arrays)),
                LungFinder.stored_in(stored),
                float(stored.manifest["threshold"]),
                stored.manifest["figures"],
                stored.arrays["fingerprints"].reshape(-1, fingerprint.BYTES),
                stored.digest,
            )

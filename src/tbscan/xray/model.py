"""A trained X-ray model and its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.errors import TbscanError
from tbscan.io.calibration_file import check_threshold
from tbscan.io.container import Container, blaming, read_container, write_container
from tbscan.learn.hybrid import Hybrid
from tbscan.xray import fingerprint
from tbscan.xray.detector import Detector
from tbscan.xray.lungs import LungFinder
from tbscan.xray.recipe import Recipe
from tbscan.xray.scorer import Scorer, needed_sets

MODEL_KIND = "X-ray model"
SHIPPED_MODEL = Path(__file__).parent / "weights" / "default.tbscan"


@dataclass(frozen=True)
class XrayModel:
    """`fingerprints` has a row for each film whose label went into the model."""

    scorer: Scorer
    lungs: LungFinder
    threshold: float
    figures: Mapping[str, Any]
    fingerprints: np.ndarray
    digest: str = ""

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    def save(self, path: Path) -> None:
        scorer = self.scorer
        manifest = {
            "recipe": scorer.recipe.to_table(),
            "extractors": {one.name: one.version for one in needed_sets(scorer.recipe)},
            "threshold": self.threshold,
            "figures": self.figures,
            **self.lungs.manifest,
        }
        arrays = {"fingerprints": self.fingerprints, **scorer.hybrid.to_arrays()}
        arrays |= {f"codebook.{name}": words for name, words in scorer.codebooks.items()}
        graphs = {"lungs": self.lungs.graph}
        if scorer.detector:
            arrays["detector.fingerprints"] = scorer.detector.fingerprints
            graphs |= {f"detector.{n}": graph for n, graph in enumerate(scorer.detector.members)}
            manifest["detector_members"] = len(scorer.detector.members)
        write_container(path, Container(MODEL_KIND, manifest, arrays, graphs))

    @classmethod
    def load(cls, path: Path = SHIPPED_MODEL) -> "XrayModel":
        stored = read_container(path, MODEL_KIND)
        with blaming(path, MODEL_KIND):
            recipe = Recipe.from_table(stored.manifest["recipe"])
            sets = needed_sets(recipe)
            if any(stored.manifest["extractors"][one.name] != one.version for one in sets):
                raise TbscanError(
                    f"{path} needs other feature extractors. Upgrade tbscan to use it."
                )
            codebooks = {
                one.name: stored.arrays[f"codebook.{one.name}"] for one in sets if one.codebook
            }
            return cls(
                Scorer(
                    recipe,
                    codebooks,
                    Hybrid.from_arrays(stored.arrays),
                    _detector(stored) if recipe.detector else None,
                ),
                LungFinder.stored_in(stored),
                float(stored.manifest["threshold"]),
                stored.manifest["figures"],
                stored.arrays["fingerprints"].reshape(-1, fingerprint.BYTES),
                stored.digest,
            )


def _detector(stored: Container) -> Detector:
    members = (stored.graphs[f"detector.{n}"] for n in range(stored.manifest["detector_members"]))
    return Detector(tuple(members), stored.arrays["detector.fingerprints"])

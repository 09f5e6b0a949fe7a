"""A recipe is data: the feature sets, the classifier's settings, and whether to use a detector."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from tbscan.errors import TbscanError
from tbscan.learn.hybrid import HybridSettings
from tbscan.learn.settings import check_settings, from_table
from tbscan.xray.features.registry import feature_set

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class DetectorSettings:
    """A film's value is `svm_weight` times the SVM's, plus `weight` times the detector's.

    `source` is "own" to train a detector, "shipped" to use the shipped one, or "auto": "own" where
    enough films have outlines.
    """

    weight: float = 0.08
    svm_weight: float = 0.16
    epochs: float = 16
    source: str = "auto"

    def __post_init__(self) -> None:
        sources = "auto", "own", "shipped"
        check_settings(self, weight=(0, 10), svm_weight=(0, 10), epochs=(0, 1000), source=sources)


@dataclass(frozen=True)
class Recipe:
    """Training also sees up to `copies` altered copies of each film.

    The threshold is set for `sensitivity` on scores from `threshold_folds` inner folds.
    """

    name: str
    sets: tuple[str, ...]
    classifier: HybridSettings
    detector: DetectorSettings | None = None
    copies: int = 0
    sensitivity: float = 0.9
    threshold_folds: int = 5

    def __post_init__(self) -> None:
        if not self.sets:
            raise ValueError("sets names no feature set")
        for name in self.sets:
            feature_set(name)
        check_settings(self, copies=(0, 100), sensitivity=(0.5, 1), threshold_folds=(2, 20))

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Recipe":
        detector = table.get("detector")
        parts = {
            "sets": tuple(table.get("sets", ())),
            "classifier": from_table(HybridSettings, table.get("classifier", {})),
            "detector": None if detector is None else from_table(DetectorSettings, detector),
        }
        return from_table(cls, {**table, **parts})

    def to_table(self) -> dict[str, Any]:
        return asdict(self)


def load_recipe(name: str | PathLike[str]) -> Recipe:
    """`default`, `paper`, or the path of a TOML file."""
    built_in = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = built_in.get(str(name), Path(name))
    if not path.is_file():
        raise TbscanError(f"There is no recipe '{name}'. Use default, paper or a TOML file.")
    try:
        return Recipe.from_table({"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig")))
    except (ValueError, TypeError) as error:
        raise TbscanError(f"The recipe {path} cannot be used: {error}.") from error

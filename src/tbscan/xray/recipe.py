"""A recipe is data: the feature sets, the classifier's settings, and whether to use a detector."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from tbscan.errors import TbscanError
from tbscan.learn.hybrid import HybridSettings
from tbscan.xray.features.registry import feature_set

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Recipe:
    """A film's value is the SVM's, plus `detector_weight` times the lesion detector's.

    The threshold is set for `sensitivity` on scores from `threshold_folds` inner folds.
    """

    name: str
    sets: tuple[str, ...]
    classifier: HybridSettings
    detector_weight: float = 0.0
    sensitivity: float = 0.9
    threshold_folds: int = 5

    def __post_init__(self) -> None:
        if not self.sets:
            raise ValueError("`sets` names no feature set")
        if not 0 < self.sensitivity <= 1:
            raise ValueError("`sensitivity` lies between 0 and 1")
        if not 0 <= self.detector_weight <= 100:
            raise ValueError("`detector_weight` lies between 0 and 100")
        if not isinstance(self.threshold_folds, int) or self.threshold_folds < 2:
            raise ValueError("`threshold_folds` is a whole number from 2")
        for name in self.sets:
            feature_set(name)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Recipe":
        classifier = HybridSettings.from_table(table.get("classifier", {}))
        return cls(**{**table, "sets": tuple(table.get("sets", ())), "classifier": classifier})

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
        problem = str(error).replace(
            "Recipe.__init__() got an unexpected keyword argument", "no setting"
        )
        raise TbscanError(f"The recipe {path} cannot be used: {problem}.") from error

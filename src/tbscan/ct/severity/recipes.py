"""The paper's models, as data."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tbscan.ct.measurements import OUR_FEATURES, PAPER_FEATURES
from tbscan.errors import TbscanError

FEATURE_SETS = {
    "paper": PAPER_FEATURES,
    "ours": OUR_FEATURES,
    "both": PAPER_FEATURES + OUR_FEATURES,
}

# Each list names the paper's features and our counterparts; a model takes those it is given.
_THREE = (
    *("cavity", "cavity_wall", "infection_ratio"),
    *("cavity_ml", "cavity_wall_ml", "affected_percent"),
)
_FOR_AUC = (
    *("calcification", "infection_ratio", "cavity", "histogram_3", "histogram_6", "histogram_10"),
    *("calcification_ml", "affected_percent", "cavity_ml"),
)


class Rule(StrEnum):
    """How a score and a probability of HIGH come from what was fitted."""

    SEPARATE = "separate"
    ADJUSTED = "adjusted"
    SCORE_FROM_LEVEL = "score-from-level"
    LEVEL_BY_CLASS = "level-by-class"
    LEVEL_FROM_SCORE = "level-from-score"


@dataclass(frozen=True)
class Recipe:
    """`features` is a fixed list, or the way to choose them: "chi-square" or "forward"."""

    name: str
    learner: str
    setting: int
    features: tuple[str, ...] | str
    rule: Rule = Rule.SEPARATE


RECIPES = (
    Recipe("forest-3", "forest", 3, _THREE, Rule.ADJUSTED),
    Recipe("forest-2", "forest", 2, _THREE),
    Recipe("linear", "linear", 5, _THREE),
    Recipe("forest-auc", "forest", 3, _FOR_AUC, Rule.ADJUSTED),
    Recipe("score-from-level", "forest", 2, _THREE, Rule.SCORE_FROM_LEVEL),
    Recipe("tree-class", "tree", 3, "chi-square", Rule.LEVEL_BY_CLASS),
    Recipe("tree-formula", "tree", 3, "chi-square", Rule.LEVEL_FROM_SCORE),
    Recipe("forest-selected", "forest", 3, "forward"),
    *(Recipe(f"svm-{cost}", "svm", cost, "forward") for cost in (1, 10)),
    *(Recipe(f"knn-{count}", "knn", count, "forward") for count in (3, 7)),
    *(Recipe(f"mlp-{units}", "mlp", units, "forward") for units in (8, 32)),
)


def recipes_named(names: Sequence[str]) -> tuple[Recipe, ...]:
    """All of them if there are no names. `svm` stands for `svm-1` and `svm-10`, and so on."""
    chosen: list[Recipe] = []
    for name in names:
        found = [one for one in RECIPES if f"{one.name}-".startswith(f"{name}-")]
        if not found:
            known = ", ".join(one.name for one in RECIPES)
            raise TbscanError(f"There is no severity model named '{name}'. Choose from: {known}.")
        chosen += found
    return tuple(dict.fromkeys(chosen)) or RECIPES

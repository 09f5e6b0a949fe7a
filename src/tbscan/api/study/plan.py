"""Which experiments make up the study, in the order in which they build on each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tbscan.api.study import published
from tbscan.api.study.experiment import Experiment, Outcome
from tbscan.api.study.notebook import Notebook
from tbscan.learn.hybrid import HybridSettings
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import Recipe

SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
BEST_FIVE = "best five"
AS_PUBLISHED, NO_SELECTION = "as published", "no selection"


class Key(NamedTuple):
    """`variant` is a name from `variants`, or a share of the sweep."""

    split: int
    classifier: str
    variant: str | float


def variants(paper: HybridSettings) -> dict[str, HybridSettings]:
    """The paper's method, and the same with one part changed."""
    return {
        AS_PUBLISHED: paper,
        NO_SELECTION: replace(paper, selection="none"),
        "random subset": replace(paper, selection="random"),
        "automatic count": replace(paper, selection="auto"),
        "default SVM": replace(paper, search=False, kernel="gaussian", C=1),
    }


def run_plan(notebook: Notebook, sets: Sequence[str], paper: HybridSettings) -> dict[Key, Outcome]:
    splits, changed = range(len(notebook.laboratory.splits)), variants(paper)
    linear = replace(paper, selection="swarm", search=False, join="equal", kernel="linear", C=3.0)
    sweep = {
        Key(split, name, share): Experiment(split, _recipe([name], replace(linear, share=share)))
        for split in splits
        for name in sets
        for share in SHARES
    }
    done = notebook.outcomes(sweep, "Sweeping the selected share")

    def on_single_sets(split: int, name: str, settings: HybridSettings) -> Experiment:
        swept = (
            done.get(Key(split, name, settings.share)) if settings.selection == "swarm" else None
        )
        return Experiment(split, _recipe([name], settings), swept.kept if swept else {})

    single = {
        Key(split, name, variant): on_single_sets(split, name, settings)
        for split in splits
        for name in sets
        for variant, settings in changed.items()
    }
    done |= notebook.outcomes(single, "Tuning each set")

    joined = {}
    for split in splits:
        for hybrid, members in _hybrids(done, split, sets).items():
            for variant, settings in changed.items():
                kept = {name: done[Key(split, name, variant)].kept[name] for name in members}
                joined[Key(split, hybrid, variant)] = Experiment(
                    split, _recipe(members, settings), kept
                )
    return done | notebook.outcomes(joined, "Tuning the hybrids")


def _hybrids(
    done: Mapping[Key, Outcome], split: int, sets: Sequence[str]
) -> dict[str, Sequence[str]]:
    hybrids: dict[str, Sequence[str]] = {}
    if set(published.HYBRID_SETS) <= set(sets):
        hybrids[published.HYBRID] = published.HYBRID_SETS
    if len(sets) >= 5:
        # Ranked without selection, because a swarm flatters some sets more than others.
        accuracy = {name: done[Key(split, name, NO_SELECTION)].validation or 0 for name in sets}
        hybrids[BEST_FIVE] = sorted(sets, key=lambda name: -accuracy[name])[:5]
    return hybrids


def _recipe(sets: Sequence[str], settings: HybridSettings) -> Recipe:
    if not settings.search and settings.kernel == "gaussian":
        # As in scikit-learn's SVC(), gamma is 1 over the mean squared length of a film's row.
        features = settings.share * sum(len(feature_set(name).columns) for name in sets)
        settings = replace(
            settings, scale=math.sqrt(len(sets) if settings.join == "equal" else features)
        )
    return Recipe("study", tuple(sets), settings)

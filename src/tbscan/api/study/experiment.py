"""One step of the study: fit a classifier on a split's training films and score its test films."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tbscan.api.study.split import Split
from tbscan.learn.folds import patient_splits
from tbscan.learn.hybrid import Hybrid, join
from tbscan.learn.hybrid_fit import fit_selected, select, whole_block
from tbscan.learn.svm import accuracy_of_settings
from tbscan.learn.swarm import VALIDATION_FOLDS
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import Recipe
from tbscan.xray.scorer import encode


@dataclass(frozen=True)
class Experiment:
    """`kept` has the columns that earlier experiments on this split have already selected."""

    split: int
    recipe: Recipe
    kept: Mapping[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """`decisions` has a value for each test film, positive for TB.

    `validation` is the accuracy on the swarm's folds of the training films.
    """

    kept: dict[str, list[int]]
    kernel: str
    C: float
    scale: float
    validation: float | None
    decisions: list[float]

    @classmethod
    def of(cls, hybrid: Hybrid, validation: float | None, decisions: np.ndarray) -> "Outcome":
        svm = hybrid.machine
        columns = {name: block.columns.tolist() for name, block in hybrid.kept.items()}
        return cls(columns, svm.kernel, svm.C, svm.scale, validation, decisions.tolist())


class Laboratory:
    """Runs experiments. It holds the features of the split that it last worked on."""

    def __init__(self, splits: Sequence[Split]) -> None:
        self.splits = splits
        self._split = -1
        self._blocks: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, experiment: Experiment) -> Outcome:
        split, recipe = self.splits[experiment.split], experiment.recipe
        both = {name: self.blocks(experiment.split, name) for name in recipe.sets}
        training = {name: pair[0] for name, pair in both.items()}
        labels, patients = split.training.labels, split.training.patients
        kept = {
            name: whole_block(values).keep(np.array(experiment.kept[name]))
            if experiment.kept
            else select(values, labels, patients, recipe.classifier, split.seed)
            for name, values in training.items()
        }
        hybrid = fit_selected(kept, training, labels, patients, recipe.classifier, split.seed)
        folds = patient_splits(labels, patients, VALIDATION_FOLDS, split.seed)
        accuracy = accuracy_of_settings(join(kept, training, hybrid.equal), labels, folds)
        validation = accuracy(hybrid.machine.kernel, hybrid.machine.C, hybrid.machine.scale)
        decisions = hybrid.decision({name: pair[1] for name, pair in both.items()})
        return Outcome.of(hybrid, validation, decisions)

    def blocks(self, split: int, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A set's features for the training films and for the test films."""
        if split != self._split:
            self._split, self._blocks = split, {}
        if name not in self._blocks:
            films, codebook = self.splits[split], feature_set(name).codebook
            extracted = films.training.extracted(name), films.test.extracted(name)
            learnt = {name: codebook.learn(extracted[0], films.seed)} if codebook else {}
            training, test = ([encode(name, one, learnt) for one in part] for part in extracted)
            self._blocks[name] = np.stack(training), np.stack(test)
        return self._blocks[name]

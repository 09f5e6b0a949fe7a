"""The study's tables, row by row. Accuracies and other proportions run from 0 to 1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tbscan.learn.metrics import Estimate

ALL_SITES = "all sites"


@dataclass(frozen=True)
class SetStatus:
    """`not_run` is the reason, or empty."""

    name: str
    features: int
    not_run: str


@dataclass(frozen=True)
class SweepPoint:
    """`validation_accuracy` is the swarm's fitness, on the training films."""

    name: str
    share: float
    features: int
    validation_accuracy: float
    test_accuracy: float


@dataclass(frozen=True)
class Parameters:
    classifier: str
    seed: int
    sets: str
    features: int
    kernel: str
    C: float
    scale: float | None
    validation_accuracy: float | None
    paper_kernel: str | None
    paper_C: float | None
    paper_scale: float | None


@dataclass(frozen=True)
class Result:
    """A classifier is one feature set or a hybrid. `films` counts one split's test films."""

    classifier: str
    variant: str
    site: str
    films: int
    features: int
    f1: Estimate
    accuracy: Estimate
    auc: Estimate
    kappa: Estimate
    kappa_grade: str | None
    paper_f1: float | None
    paper_accuracy: float | None
    paper_auc: float | None


@dataclass(frozen=True)
class Ablation:
    """A variant's test accuracy minus the paper's method's, as a mean over the classifiers.

    `better`, `level` and `worse` count the classifiers.
    """

    variant: str
    accuracy_change: Estimate
    better: int
    level: int
    worse: int


@dataclass(frozen=True)
class Study:
    facts: Mapping[str, str]
    repeats: int
    sets: Sequence[SetStatus]
    sweep: Sequence[SweepPoint]
    parameters: Sequence[Parameters]
    results: Sequence[Result]
    variants: Sequence[Result]
    ablations: Sequence[Ablation]
    predictions: Sequence[Mapping[str, object]]

"""How well scores and decisions agree with the truth, with 95% intervals. Label 1 is disease."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959963984540054
RESAMPLES = 2000
# Upper ends of Landis and Koch's grades, under the names that Win et al. give them.
KAPPA_GRADES = ((0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial"))


@dataclass(frozen=True)
class Estimate:
    """None stands for what the cases cannot tell, such as sensitivity without any disease."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "n/a"
        interval = "" if self.low is None else f" ({self.low:.3f} to {self.high:.3f})"
        return f"{self.value:.3f}{interval}"


@dataclass(frozen=True)
class Metrics:
    positives: int
    negatives: int
    accuracy: Estimate
    f1: Estimate
    auc: Estimate
    kappa: Estimate
    kappa_grade: str | None
    sensitivity: Estimate
    specificity: Estimate


def wilson(successes: float, trials: float) -> Estimate:
    """A proportion with Wilson's interval, which stays honest near 0 and 1."""
    if trials == 0:
        return Estimate()
    centre = successes + Z_95**2 / 2
    spread = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = ((centre + sign * spread) / (trials + Z_95**2) for sign in (-1, 1))
    value = float(successes / trials)
    return Estimate(value, float(np.clip(low, 0, value)), float(np.clip(high, value, 1)))


def kappa_grade(kappa: float) -> str:
    if kappa < 0:
        return "poor"
    return next((name for top, name in KAPPA_GRADES if round(kappa, 2) <= top), "excellent")


def auc(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """The area under the ROC curve; None unless both classes are present."""
    sick, ranks = _checked(labels, scores)
    return _defined(_weighted_auc(sick, ranks, np.ones((1, len(sick))))[0])


def roc_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1). Needs both classes."""
    sick, ranks = _checked(labels, scores)
    if sick.all() or not sick.any():
        raise ValueError("A ROC curve needs cases with and without disease.")
    counts = (np.bincount(ranks[kind], minlength=ranks.max() + 1) for kind in (~sick, sick))
    false, true = (np.r_[0, np.cumsum(count[::-1])] / count.sum() for count in counts)
    return false, true


def measure(
    labels: ArrayLike,
    scores: ArrayLike,
    called: ArrayLike,
    patients: ArrayLike | None = None,
    seed: int = 0,
) -> Metrics:
    """`called` is true where the decision was "disease". A score may be infinite, never NaN.

    F1, AUC and kappa get percentile intervals from resampling patients. Proportions get
    Wilson's, widened to the resampled one where a patient has several cases.
    """
    sick, ranks = _checked(labels, scores)
    positive = np.asarray(called, bool)
    _, owner = np.unique(range(len(sick)) if patients is None else patients, return_inverse=True)
    if not positive.shape == owner.shape == sick.shape:
        raise ValueError("Labels, decisions and patients differ in length.")
    if len(sick) == 0:
        nothing = Estimate()
        return Metrics(0, 0, nothing, nothing, nothing, nothing, None, nothing, nothing)

    observed = _statistics(sick, ranks, positive, np.ones((1, len(sick))))
    resampled = _resample(sick, ranks, positive, owner, seed)

    def bootstrapped(name: str) -> Estimate:
        return _percentile_interval(observed[name][0], resampled[name])

    def proportion(name: str, among: np.ndarray) -> Estimate:
        plain = wilson(int((positive == sick)[among].sum()), int(among.sum()))
        if owner.max() + 1 == len(sick) or plain.value is None:
            return plain
        both = (plain, bootstrapped(name))
        ends = [end for one in both for end in (one.low, one.high) if end is not None]
        return Estimate(plain.value, min(ends), max(ends))

    kappa = bootstrapped("kappa")
    return Metrics(
        positives=int(sick.sum()),
        negatives=int((~sick).sum()),
        accuracy=proportion("accuracy", np.ones_like(sick)),
        f1=bootstrapped("f1"),
        auc=bootstrapped("auc"),
        kappa=kappa,
        kappa_grade=None if kappa.value is None else kappa_grade(kappa.value),
        sensitivity=proportion("sensitivity", sick),
        specificity=proportion("specificity", ~sick),
    )


def mean_by_patient(values: np.ndarray, patients: np.ndarray, seed: int = 0) -> Estimate:
    """The mean of a value for each case, with an interval from resampling patients."""
    owner = np.unique(patients, return_inverse=True)[1]
    totals, cases = np.bincount(owner, values), np.bincount(owner)
    drawn = np.random.default_rng(seed).integers(len(cases), size=(RESAMPLES, len(cases)))
    means = totals[drawn].sum(axis=1) / cases[drawn].sum(axis=1)
    # Rounded, so that equal values get no interval from the order of their sums.
    return _percentile_interval(float(values.mean()), means.round(12))


def _checked(labels: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Labels as booleans, and scores as dense ranks."""
    truth, values = np.asarray(labels), np.asarray(scores, float)
    if truth.shape != values.shape or truth.ndim != 1:
        raise ValueError("Labels and scores must be two lists of the same length.")
    if not np.isin(truth, (0, 1)).all() or np.isnan(values).any():
        raise ValueError("Labels must be 0 or 1, and no score may be missing.")
    return truth.astype(bool), np.unique(values, return_inverse=True)[1]


def _resample(
    sick: np.ndarray, ranks: np.ndarray, positive: np.ndarray, owner: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    # A resample is a row of weights, so that one sort and a few matrix products serve them all.
    random = np.random.default_rng(seed)
    patients = owner.max() + 1
    at_once = int(np.clip(2_000_000 // len(sick), 1, RESAMPLES))
    parts = []
    for _ in range(math.ceil(RESAMPLES / at_once)):
        drawn = random.integers(patients, size=(at_once, patients))
        times = np.array([np.bincount(row, minlength=patients) for row in drawn], float)
        parts.append(_statistics(sick, ranks, positive, times[:, owner]))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _statistics(
    sick: np.ndarray, ranks: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    cells = np.array([sick & positive, sick & ~positive, ~sick & positive, ~sick & ~positive])
    tp, fn, fp, tn = cells @ weights.T
    both_classes = np.where((tp + fn > 0) & (fp + tn > 0), 1, np.nan)
    with np.errstate(invalid="ignore"):
        agreement = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
        return {
            "accuracy": (tp + tn) / (tp + fn + fp + tn),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (fp + tn),
            "f1": both_classes * 2 * tp / (2 * tp + fp + fn),
            "kappa": both_classes * agreement,
            "auc": _weighted_auc(sick, ranks, weights),
        }


def _weighted_auc(sick: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    well = np.flatnonzero(~sick)[np.argsort(ranks[~sick])]
    cumulative = np.pad(np.cumsum(weights[:, well], axis=1), ((0, 0), (1, 0)))
    below = cumulative[:, np.searchsorted(ranks[well], ranks[sick], "left")]
    not_above = cumulative[:, np.searchsorted(ranks[well], ranks[sick], "right")]
    wins = (weights[:, sick] * (below + not_above)).sum(axis=1) / 2
    with np.errstate(invalid="ignore"):
        return np.asarray(wins / (weights[:, sick].sum(axis=1) * cumulative[:, -1]))


def _percentile_interval(value: float, resampled: np.ndarray) -> Estimate:
    usable = resampled[~np.isnan(resampled)]
    # Resamples of a faultless result are all faultless, which is no evidence of certainty.
    if usable.size == 0 or usable.min() == usable.max():
        return Estimate(_defined(value))
    low, high = np.percentile(usable, (2.5, 97.5))
    return Estimate(_defined(value), float(low), float(high))


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)

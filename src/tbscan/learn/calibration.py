"""What each threshold would do at a site that has not tested everyone.

Untested people are never negatives. Within a band of scores, each tested person stands for the
untested ones too (inverse-probability weighting; Begg and Greenes' correction).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tbscan.learn.metrics import Estimate, wilson

THRESHOLDS = np.arange(1001) / 10
FEWEST_CASES = 30
FEWEST_TESTED_IN_BAND = 25
FEWEST_BELOW = 10
BANDS_BELOW, BANDS_ABOVE = 4, 2


@dataclass(frozen=True)
class Cohort:
    """One entry a scored person. `results` is 1, 0, or NaN for someone who was not tested."""

    scores: np.ndarray
    results: np.ndarray
    weights: np.ndarray
    in_use: float
    verified: bool

    @classmethod
    def of(cls, scores: np.ndarray, results: np.ndarray, in_use: float) -> "Cohort":
        """`verified` says that enough people below `in_use` were tested to see missed cases."""
        tested = ~np.isnan(results)
        below = scores < in_use
        weights = np.zeros(len(scores))
        verified = (tested & below).sum() >= FEWEST_BELOW
        # Several bands, because sites test those just under the threshold and nobody far under it.
        for band in (*_bands(scores, below, BANDS_BELOW), *_bands(scores, ~below, BANDS_ABOVE)):
            count = (band & tested).sum()
            verified &= count >= min(FEWEST_TESTED_IN_BAND, band.sum() / 2)
            weights[band & tested] = band.sum() / max(count, 1)
        # One missed case must not stand for over a tenth of all cases.
        verified &= weights.max() <= max(2, weights[results == 1].sum() / 10)
        return cls(scores, results, weights, in_use, bool(verified))

    def among(self, chosen: np.ndarray) -> "Cohort":
        parts = (values[chosen] for values in (self.scores, self.results, self.weights))
        scores, results, weights = parts
        return Cohort(scores, results, weights, self.in_use, self.verified)

    @property
    def cases(self) -> int:
        return int((self.results == 1).sum())

    @property
    def tested(self) -> int:
        return int((~np.isnan(self.results)).sum())


@dataclass(frozen=True)
class Outcome:
    """One threshold. `ppv` is the yield: the share of the referred who have TB."""

    threshold: float
    tests: int
    tests_per_1000: float
    cases_found: int
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate

    def cost_per_case(self, test_cost: float, film_cost: float) -> Estimate:
        if not self.ppv.value:
            return Estimate()
        each = test_cost + film_cost * 1000 / self.tests_per_1000
        shares = (self.ppv.value, self.ppv.high, self.ppv.low)
        return Estimate(*(each / share if share else None for share in shares))


def outcome(cohort: Cohort, threshold: float) -> Outcome:
    referred = cohort.scores >= threshold
    (tp, fp, upper), (fn, tn, lower) = (_side(cohort, side) for side in (referred, ~referred))
    unknown = Estimate()
    return Outcome(
        threshold=float(threshold),
        tests=int(referred.sum()),
        tests_per_1000=float(1000 * referred.mean()),
        cases_found=int((cohort.results[referred] == 1).sum()),
        sensitivity=_share(tp, upper, fn, lower) if cohort.verified else unknown,
        specificity=_share(tn, lower, fp, upper) if cohort.verified else unknown,
        ppv=_share(tp, upper, fp, upper)
        if cohort.verified or threshold >= cohort.in_use
        else unknown,
        npv=_share(tn, lower, fn, lower) if cohort.verified else unknown,
    )


def for_sensitivity(cohort: Cohort, outcomes: list[Outcome], target: float) -> Outcome | None:
    """The highest threshold that is expected to reach `target` on new cases."""
    if not cohort.verified or cohort.cases < FEWEST_CASES:
        return None
    # A threshold put just under the k-th lowest of n cases misses k in n + 1 new ones.
    needed = min(1, target * (cohort.cases + 1) / cohort.cases) - 1e-9
    complete = cohort.tested == len(cohort.scores)

    def reaches(one: Outcome) -> bool:
        # An estimate that leans on weights may raise the threshold only with its whole interval.
        sure = complete or one.threshold <= cohort.in_use or (one.sensitivity.low or 0) >= target
        return sure and (one.sensitivity.value or 0) >= needed

    return [one for one in outcomes if reaches(one)][-1]


def for_budget(cohort: Cohort, outcomes: list[Outcome], tests_per_1000: float) -> Outcome | None:
    """The lowest threshold that the budget pays for; never a higher one whose cost is unknown."""
    chosen = next((one for one in outcomes if one.tests_per_1000 <= tests_per_1000), None)
    blind = not cohort.verified or cohort.cases < FEWEST_CASES
    return None if chosen is None or (blind and chosen.threshold > cohort.in_use) else chosen


def _bands(scores: np.ndarray, side: np.ndarray, count: int) -> list[np.ndarray]:
    if not side.any():
        return []
    edges = [-np.inf, *np.quantile(scores[side], np.arange(1, count) / count), np.inf]
    bands = (side & (scores > low) & (scores <= high) for low, high in pairwise(edges))
    return [band for band in bands if band.any()]


def _side(cohort: Cohort, side: np.ndarray) -> tuple[float, float, float]:
    """Estimated people with and without TB, and how many people one test typically stands for."""
    weights, results = cohort.weights[side], cohort.results[side]
    typical = (weights**2).sum() / weights.sum() if weights.any() else 1.0
    return float(weights[results == 1].sum()), float(weights[results == 0].sum()), float(typical)


def _share(part: float, part_weight: float, rest: float, rest_weight: float) -> Estimate:
    """part / (part + rest): Wilson's interval on the tests behind each, weighted back up."""
    counted = wilson(part / part_weight, part / part_weight + rest / rest_weight)
    return Estimate(
        *(
            None if p is None else p * part_weight / (p * part_weight + (1 - p) * rest_weight)
            for p in (counted.value, counted.low, counted.high)
        )
    )

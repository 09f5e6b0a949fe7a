"""95% intervals for figures from one split or from several."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from tbscan.learn.metrics import Estimate

TEST_TO_TRAINING = 3 / 7


def across_splits(estimates: Sequence[Estimate], lowest: float = 0) -> Estimate:
    """One split keeps its own interval. Several give their mean, by the corrected resampled t.

    Splits share most of their films, so the plain standard error would be far too small; the
    correction is Nadeau and Bengio's.
    """
    if len(estimates) == 1:
        return estimates[0]
    values = np.array([one.value for one in estimates if one.value is not None])
    if len(values) < 2 or np.ptp(values) == 0:
        return Estimate(float(values[0]) if len(values) else None)
    error = values.std(ddof=1) * np.sqrt(1 / len(values) + TEST_TO_TRAINING)
    ends = np.clip(stats.t.interval(0.95, len(values) - 1, values.mean(), error), lowest, 1)
    return Estimate(float(values.mean()), *map(float, ends))

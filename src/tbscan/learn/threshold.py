"""A model's default threshold."""

import numpy as np
from scipy.stats import binom

CONFIDENCE = 0.9


def threshold_for(case_scores: np.ndarray, sensitivity: float) -> float:
    """The highest case score at which new cases reach `sensitivity`, with 90% confidence.

    A plain quantile falls short half of the time. This is the distribution-free tolerance limit;
    where there are too few cases for one, it is the lowest score.
    """
    chances = binom.cdf(np.arange(len(case_scores)), len(case_scores), 1 - sensitivity)
    missed = max(int((chances <= 1 - CONFIDENCE).sum()) - 1, 0)
    return float(np.sort(case_scores)[missed])

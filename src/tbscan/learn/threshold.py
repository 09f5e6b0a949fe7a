"""A model's default threshold."""

import numpy as np


def threshold_for(case_scores: np.ndarray, sensitivity: float) -> float:
    """A threshold at the k-th lowest of n cases is expected to miss k in n + 1 new ones."""
    missed = int((1 - sensitivity) * (len(case_scores) + 1) + 1e-9)
    return float(np.sort(case_scores)[max(missed - 1, 0)])

"""The grey level co-occurrence matrix and 22 of its features, for the texture set."""

import cv2
import numpy as np


def cooccurrence_matrix(flat: np.ndarray, step: int, levels: int) -> np.ndarray:
    """Symmetric counts of the pairs `step` apart; level 0 is left out."""
    pairs = [flat[None, :-step], flat[None, step:]]
    counts = cv2.calcHist(pairs, [0, 1], None, [levels] * 2, [1, levels + 1] * 2)
    return np.asarray(counts + counts.T, float)


def cooccurrence_features(counts: np.ndarray) -> dict[str, float]:
    levels = len(counts)
    p = counts / max(counts.sum(), 1)
    i, j = np.indices(p.shape) + 1
    apart = np.abs(i - j)

    def expected(values: np.ndarray) -> float:
        return float((p * values).sum())

    mean, mean_apart = expected(i), expected(apart)
    variance, cluster = expected((i - mean) ** 2), i + j - 2 * mean
    joint, marginal = _entropy(p), _entropy(p.sum(axis=0))
    information = max(2 * marginal - joint, 0)
    return {
        "cm_joint_max": p.max(),
        "cm_joint_avg": mean,
        "cm_joint_var": variance,
        "cm_joint_entr": joint,
        "cm_diff_avg": mean_apart,
        "cm_diff_var": expected((apart - mean_apart) ** 2),
        "cm_diff_entr": _entropy(np.bincount(apart.ravel(), p.ravel())),
        "cm_sum_avg": 2 * mean,
        "cm_sum_var": expected(cluster**2),
        "cm_sum_entr": _entropy(np.bincount((i + j).ravel(), p.ravel())),
        "cm_energy": expected(p),
        "cm_contrast": expected(apart**2),
        "cm_inv_diff": expected(1 / (1 + apart)),
        "cm_inv_diff_norm": expected(1 / (1 + apart / levels)),
        "cm_inv_diff_mom": expected(1 / (1 + apart**2)),
        "cm_inv_diff_mom_norm": expected(1 / (1 + (apart / levels) ** 2)),
        "cm_corr": expected((i - mean) * (j - mean)) / variance if variance else 1,
        "cm_auto_corr": expected(i * j),
        "cm_clust_shade": expected(cluster**3),
        "cm_clust_prom": expected(cluster**4),
        "cm_info_corr1": -information / marginal if marginal else 0,
        "cm_info_corr2": np.sqrt(1 - np.exp(-2 * information)),
    }


def _entropy(probabilities: np.ndarray) -> float:
    present = probabilities[probabilities > 0]
    return float(-(present * np.log2(present)).sum())

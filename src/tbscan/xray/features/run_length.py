"""The grey level run length matrix and 11 of its features, for the texture set."""

import numpy as np


def run_length_matrix(flat: np.ndarray, step: int, levels: int) -> np.ndarray:
    """Runs along `step`, counted by level and length, both from 1. Level 0 ends every line."""
    lines = np.pad(flat, (0, -len(flat) % step)).reshape(-1, step).T.ravel()
    starts = np.flatnonzero(lines[1:] != lines[:-1]) + 1
    level, length = lines[starts[:-1]].astype(np.intp), np.diff(starts)
    level, length = level[level > 0], length[level > 0]
    longest = length.max()
    counts = np.bincount((level - 1) * longest + length - 1, minlength=levels * longest)
    return counts.reshape(levels, longest)


def run_length_features(counts: np.ndarray) -> dict[str, float]:
    runs = counts.sum()
    level, length = np.indices(counts.shape) + 1.0
    high, long = level**2, length**2

    def per_run(values: np.ndarray) -> float:
        return float((counts * values).sum() / runs)

    return {
        "rlm_sre": per_run(1 / long),
        "rlm_lre": per_run(long),
        "rlm_lgre": per_run(1 / high),
        "rlm_hgre": per_run(high),
        "rlm_srlge": per_run(1 / (high * long)),
        "rlm_srhge": per_run(high / long),
        "rlm_lrlge": per_run(long / high),
        "rlm_lrhge": per_run(high * long),
        "rlm_glnu": (counts.sum(axis=1) ** 2).sum() / runs,
        "rlm_rlnu": (counts.sum(axis=0) ** 2).sum() / runs,
        "rlm_r_perc": 1 / per_run(length),
    }

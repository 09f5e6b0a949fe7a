"""Statistical texture inside the lungs, by the definitions and names of the IBSI."""

import numpy as np

from tbscan.xray.chest import Chest
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.features.cooccurrence import cooccurrence_features, cooccurrence_matrix
from tbscan.xray.features.run_length import run_length_features, run_length_matrix

LEVELS = 32


def first_order(values: np.ndarray) -> dict[str, float]:
    mean = values.mean()
    centred = values - mean
    squares = centred * centred
    variance = squares.mean()
    lower, median, upper = np.percentile(values, (25, 50, 75))
    return {
        "stat_mean": mean,
        "stat_var": variance,
        "stat_skew": (squares * centred).mean() / variance**1.5 if variance else 0,
        "stat_kurt": (squares * squares).mean() / variance**2 - 3 if variance else 0,
        "stat_median": median,
        "stat_iqr": upper - lower,
        "stat_mad": np.abs(centred).mean(),
        "stat_rms": np.sqrt(variance + mean**2),
    }


def directional(grey: np.ndarray, levels: int) -> dict[int, dict[str, float]]:
    """Co-occurrence and run-length features by angle. `grey` is 1 to `levels`, and 0 outside."""
    # With a border of zeros, each direction is a fixed step through the flattened image.
    padded = np.pad(grey, 1)
    flat, width = padded.ravel(), padded.shape[1]
    return {
        angle: cooccurrence_features(cooccurrence_matrix(flat, step, levels))
        | run_length_features(run_length_matrix(flat, step, levels))
        for angle, step in {0: 1, 45: width - 1, 90: width, 135: width + 1}.items()
    }


def named_texture(image: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    if not mask.any():
        # Like the other sets, this one describes a film without lungs as black.
        image, mask = np.zeros((2, 2), np.uint8), np.ones((2, 2), bool)
    grey = (image // (256 // LEVELS) + 1) * mask
    return first_order(image[mask].astype(float)) | {
        f"{name}_{angle}": value
        for angle, features in directional(grey, LEVELS).items()
        for name, value in features.items()
    }


def texture(chest: Chest) -> np.ndarray:
    return np.array(list(named_texture(chest.enhanced, chest.lungs).values()), np.float32)


_NOTHING = np.zeros((1, 1), np.uint8)
COLUMNS = [f"texture_{name}" for name in named_texture(_NOTHING, _NOTHING > 0)]
TEXTURE = FeatureSet("texture", 1, COLUMNS, texture)

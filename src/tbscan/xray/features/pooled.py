"""An ImageNet network's maps at three strides: their mean and maximum over the lungs."""

import cv2
import numpy as np

from tbscan.xray import backbone
from tbscan.xray.chest import Chest
from tbscan.xray.features.base import FeatureSet

CHANNELS = {8: 32, 16: 96, 32: 1280}


def pooled(chest: Chest) -> np.ndarray:
    seen = backbone.see(chest)
    near = cv2.dilate(chest.lungs.astype(np.uint8), np.ones((25, 25), np.uint8)) > 0
    parts = []
    for maps in seen.maps:
        # Weights, not a hard edge, so that a cell entering the mask does not jolt the score.
        weights = seen.thorax.coverage(near, maps.shape[1]).ravel()
        cells = maps.reshape(len(maps), -1)
        mean = cells @ weights / weights.sum()
        parts += [mean, mean + ((cells - mean[:, None]) * weights).max(axis=1)]
    return np.concatenate(parts)


POOLED = FeatureSet(
    "pooled",
    1,
    [
        f"pooled_stride{stride}_{statistic}{channel}"
        for stride, count in CHANNELS.items()
        for statistic in ("mean", "max")
        for channel in range(count)
    ],
    pooled,
    prepare=backbone.fetch_weights,
)

"""DenseNet-201's maps, pooled inside the lungs."""

from functools import partial

import cv2
import numpy as np

from tbscan.nets import imagenet
from tbscan.xray.chest import Chest
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.thorax import Thorax

VIEW_SIDE = 320


def pooled(chest: Chest) -> np.ndarray:
    thorax = Thorax.around(chest.lungs)
    near = cv2.dilate(chest.lungs.astype(np.uint8), np.ones((21, 21))) > 0
    parts = []
    for (maps,) in imagenet.network("densenet")(thorax.cut(chest.enhanced, VIEW_SIDE)[None, None])[
        1:
    ]:
        inside = maps[:, thorax.coverage(near, maps.shape[1]) > 0.3]
        parts += [inside.mean(axis=1), inside.max(axis=1)]
    return np.concatenate(parts)


POOLED = FeatureSet(
    "pooled",
    1,
    [f"pooled_{index}" for index in range(2 * (512 + 1792 + 1920))],
    pooled,
    prepare=partial(imagenet.bound_graph, "densenet"),
)

"""The paper's deep features: the 1,000 ImageNet logits of a network shown the masked lungs."""

from functools import partial

import numpy as np

from tbscan.nets import imagenet
from tbscan.xray.chest import Chest
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.preparation import shrink


def logits(name: str, chest: Chest) -> np.ndarray:
    picture = shrink(chest.masked, imagenet.ARCHITECTURES[name].side)
    return np.asarray(imagenet.network(name)(picture[None, None])[0][0])


def _logits_of(name: str) -> FeatureSet:
    columns = [f"{name}_{index}" for index in range(1000)]
    prepare = partial(imagenet.bound_graph, name)
    return FeatureSet(name, 1, columns, partial(logits, name), prepare=prepare)


ALEXNET = _logits_of("alexnet")
GOOGLENET = _logits_of("googlenet")
INCEPTIONV3 = _logits_of("inceptionv3")
XCEPTION = _logits_of("xception")
RESNET50 = _logits_of("resnet50")
SQUEEZENET = _logits_of("squeezenet")
SHUFFLENET = _logits_of("shufflenet")
MOBILENET = _logits_of("mobilenet")
DENSENET = _logits_of("densenet")

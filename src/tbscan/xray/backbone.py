"""One pass of MobileNetV2 over the thorax, which the detector and the pooled features share."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tbscan.nets import imagenet
from tbscan.xray.chest import Chest
from tbscan.xray.thorax import Thorax

NETWORK = "mobilenet"
VIEW_SIDE = 384


@dataclass(frozen=True)
class Seen:
    """`maps` are (channels, rows, columns) at strides 8, 16 and 32 of the view of `thorax`."""

    thorax: Thorax
    maps: tuple[NDArray[np.float32], ...]


@lru_cache(maxsize=1)
def see(chest: Chest) -> Seen:
    thorax = Thorax.around(chest.lungs)
    _, *maps = imagenet.network(NETWORK)(thorax.cut(chest.enhanced, VIEW_SIDE)[None, None])
    return Seen(thorax, tuple(one[0] for one in maps))


def fetch_weights() -> None:
    imagenet.bound_graph(NETWORK)

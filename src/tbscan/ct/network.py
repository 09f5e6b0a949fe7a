"""Runs the chest network: for each 3 mm voxel, its share of each lung, fluid and airway."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from tbscan.ct import network_input
from tbscan.ct.network_input import CLASSES, SIZE_MULTIPLE
from tbscan.io.container import blaming
from tbscan.nets.session import Network

# Rows and columns around the body's centre: 336 x 384 mm holds any rib cage.
_WINDOW = (7 * SIZE_MULTIPLE, 8 * SIZE_MULTIPLE)


@cache
def load_network(path: Path) -> Network:
    with blaming(path, "chest network"):
        network = Network(path.read_bytes())
        (shares,) = network(np.zeros((1, network_input.INPUT_CHANNELS, *_WINDOW)))
        if shares.shape != (1, len(CLASSES), *_WINDOW):
            raise ValueError("it gives other classes")
    return network


def class_shares(hu: np.ndarray, network: Network) -> np.ndarray:
    """(class, slice, row, column), from 0 to 255, for a scan at the network's spacing."""
    centre = np.rint(network_input.body_centre(hu)).astype(int)
    rows, columns = (
        slice(middle, middle + size) for middle, size in zip(centre, _WINDOW, strict=True)
    )
    top, left = (size // 2 for size in _WINDOW)
    padded = np.pad(hu, ((0, 0), (top, top), (left, left)), constant_values=-1000)
    window = padded[:, rows, columns].astype(np.float32)
    shares = np.zeros((len(CLASSES), *padded.shape), np.uint8)
    for index in range(len(hu)):
        inputs = network_input.channels(window[network_input.neighbours(index, len(hu))], left)
        shares[:, index, rows, columns] = network(inputs[None])[0][0] * 255 + 0.5
    # Slices are judged one at a time; their neighbours outvote a stray verdict.
    return ndimage.convolve1d(shares[..., top:-top, left:-left], [0.25, 0.5, 0.25], axis=1)

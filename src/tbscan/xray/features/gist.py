"""GIST: the mean response to 32 Gabor filters in each part of a 4 x 4 grid."""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from tbscan.xray.chest import Chest
from tbscan.xray.features.base import FeatureSet
from tbscan.xray.preparation import shrink

SIDE = 256
WAVELENGTHS = (4, 8, 16, 32)
ORIENTATIONS, GRID = 8, 4
# Black all round, so that no filter wraps from one edge of the film to the other.
PADDED = 320
# A Gabor filter's spread in wavelengths, for a bandwidth of one octave.
SPREAD = 3 * np.sqrt(np.log(2) / 2) / np.pi


def gist(chest: Chest) -> np.ndarray:
    spectrum = fft.fft2(shrink(chest.masked, SIDE).astype(np.float32), (PADDED, PADDED))
    means = []
    for gain in _filter_bank():
        columns = fft.ifft(spectrum * gain, axis=1, overwrite_x=True)[:, :SIDE]
        response = np.abs(fft.ifft(columns, axis=0)[:SIDE])
        means.append(cv2.resize(response, (GRID, GRID), interpolation=cv2.INTER_AREA))
    return np.ravel(means)


@cache
def _filter_bank() -> list[np.ndarray]:
    """In the frequency domain, a Gabor filter is a Gaussian around its own frequency."""
    frequencies = fft.fftfreq(PADDED)

    def bell(centre: float, wavelength: int) -> np.ndarray:
        distance = (frequencies - centre + 0.5) % 1 - 0.5
        gain = np.exp(-2 * (np.pi * SPREAD * wavelength * distance) ** 2)
        # Numbers that underflow float32 would make the transforms many times slower.
        return np.where(gain > 1e-8, gain, 0).astype(np.float32)

    return [
        np.outer(bell(np.sin(angle) / length, length), bell(np.cos(angle) / length, length))
        for length in WAVELENGTHS
        for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    ]


COLUMNS = [
    f"gist_scale{scale}_angle{angle}_cell{row}x{column}"
    for scale, angle, row, column in np.ndindex(len(WAVELENGTHS), ORIENTATIONS, GRID, GRID)
]
GIST = FeatureSet("gist", 1, COLUMNS, gist)

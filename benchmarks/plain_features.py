"""The six hand-crafted sets as one would first write them with scikit-image, SciPy and mahotas.

Benchmarks time tbscan's descriptors against these, and tests compare values with them.
Each takes the masked 512 px film and its lung mask.
"""

from functools import cache
from itertools import groupby

import numpy as np
from mahotas.features import surf
from scipy import ndimage, signal, stats
from skimage import feature, filters, measure, transform

from tbscan.xray.features.cooccurrence import cooccurrence_features
from tbscan.xray.features.run_length import run_length_features


def texture(image: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    values = image[lungs].astype(float)
    features = [
        values.mean(),
        values.var(),
        stats.skew(values),
        stats.kurtosis(values),
        np.median(values),
        stats.iqr(values),
        np.abs(values - values.mean()).mean(),
        np.sqrt(np.mean(values**2)),
    ]
    grey = (image // 8 + 1) * lungs
    offsets = range(1 - len(grey), len(grey))
    # scikit-image's angles turn the other way, because its rows run downward.
    for angle, lines in (
        (0, grey),
        (135, [np.fliplr(grey).diagonal(offset) for offset in offsets]),
        (90, grey.T),
        (45, [grey.diagonal(offset) for offset in offsets]),
    ):
        pairs = feature.graycomatrix(grey, [1], [np.radians(angle)], levels=33, symmetric=True)
        runs = np.zeros((33, len(grey) + 1), int)
        for line in lines:
            for level, run in groupby(line.tolist()):
                runs[level, len(list(run))] += 1
        features += cooccurrence_features(pairs[1:, 1:, 0, 0].astype(float)).values()
        features += run_length_features(runs[1:, 1:]).values()
    return np.array(features)


def lbp(image: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    codes = feature.local_binary_pattern(image, 8, 1)
    return np.histogram(codes[lungs], 256, (0, 256), density=True)[0]


@cache
def gabor_kernels(deviations: int) -> list[np.ndarray]:
    return [
        filters.gabor_kernel(1 / wavelength, angle * np.pi / 8, n_stds=deviations)
        for wavelength in (4, 8, 16, 32)
        for angle in range(8)
    ]


def gist(image: np.ndarray, lungs: np.ndarray, deviations: int = 3) -> np.ndarray:
    small = transform.downscale_local_mean(image, 2)
    responses = [signal.fftconvolve(small, kernel, "same") for kernel in gabor_kernels(deviations)]
    return np.ravel([measure.block_reduce(np.abs(one), 64, np.mean) for one in responses])


def hog(image: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    blocks = feature.hog(image, 3, (16, 16), (4, 4), feature_vector=False)
    return blocks[::2, ::2].ravel()


def phog(image: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    edges = feature.canny(image, 1.4, 20, 50)
    smooth = ndimage.gaussian_filter(image.astype(float), 1.4)
    down, across = ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1)
    degrees = (np.degrees(np.arctan2(down, across)) + 22.5) % 360
    strength = np.hypot(down, across) * edges
    pyramid = []
    for side in (512, 256, 128):
        for top in range(0, 512, side):
            for left in range(0, 512, side):
                region = np.s_[top : top + side, left : left + side]
                pyramid += [
                    *np.histogram(degrees[region], 8, (0, 360), weights=strength[region])[0]
                ]
    return np.array(pyramid) / max(sum(pyramid), 1)


def bovw(image: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    """The SURF descriptors, before any vocabulary."""
    points = surf.surf(image, initial_step_size=2)
    return points[lungs[points[:, 0].astype(int), points[:, 1].astype(int)], 6:]


PLAIN = {plain.__name__: plain for plain in (texture, lbp, gist, hog, phog, bovw)}

"""Each feature against a literal, slow reading of its definition, and against a phantom."""

import math

import cv2
import numpy as np
import pytest
from scipy import ndimage

from tbscan.ct.paper_features import isodata_threshold, paper_features

SPACING = (2.5, 2.0, 2.0)
EIGHT = np.ones((3, 3))


def literal_isodata(hu):
    for level in range(hu.min(), hu.max()):
        if level <= (hu[hu <= level].mean() + hu[hu > level].mean()) / 2 < level + 1:
            return level
    return None


def literal_calcification(plane, mask):
    while (plane[mask & ~ndimage.binary_erosion(mask)] >= 700).any():
        mask = ndimage.binary_erosion(mask)
    return (plane[mask] >= 700).sum()


def objects(mask, structure=None):
    labels, count = ndimage.label(mask, structure)
    return [labels == label for label in range(1, count + 1)]


def holes(mask):
    return ndimage.binary_fill_holes(mask) & ~mask


def literal_cavity(white, mask):
    white = white & ndimage.binary_fill_holes(mask)
    for one in objects(white, EIGHT):
        white[one] = one.sum() >= 20
    for one in objects(holes(white)):
        white[one] = one.sum() < 2
    opened = np.zeros_like(white)
    for y, x in np.ndindex(white.shape[0] - 1, white.shape[1] - 1):
        opened[y : y + 2, x : x + 2] |= white[y : y + 2, x : x + 2].all()
    walls = [one.sum() for one in objects(opened, EIGHT) if holes(one).any()]
    return holes(opened).sum(), sum(walls)


def literal_log_moments(lung):
    """Moments of the outline's polygon, summed over a fan of triangles with an exact cubature."""
    contours = cv2.findContours(lung.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    corners = max(contours, key=cv2.contourArea)[:, 0] @ [1, 1j]
    a, b = corners, np.roll(corners, -1)
    area = (a.conj() * b).imag / 2
    points = np.r_[(a + b) / 3, 0.2 * (a + b), 0.6 * a + 0.2 * b, 0.2 * a + 0.6 * b]
    weights = np.r_[-27 * area, np.tile(25 * area, 3)] / 48 * np.sign(area.sum())
    z = points - np.average(points, weights=weights)

    def c(p, q):
        return (weights * z**p * z.conj() ** q).sum() / weights.sum() ** (1 + (p + q) / 2)

    third = c(3, 0) * c(1, 2) ** 3
    hu = [c(1, 1), abs(c(2, 0)) ** 2, abs(c(3, 0)) ** 2, abs(c(2, 1)) ** 2, third]
    hu = np.r_[np.real(hu), (c(2, 0) * c(1, 2) ** 2).real, third.imag]
    return np.sign(hu) * np.log10(np.abs(hu))


@pytest.mark.parametrize("seed", range(3))
def test_every_feature_matches_its_literal_definition(seed):
    random = np.random.default_rng(seed)
    shape = (4, 56, 96)

    def noise(sigma):
        field = ndimage.gaussian_filter(random.normal(size=shape), (0, sigma, sigma))
        return field / field.std()

    hu = np.where(noise(1.3) + 0.3 * noise(0) > -0.1, 20, -850) + 40 * noise(0)
    hu = np.where(random.random(shape) < 0.006, random.uniform(700, 3100, shape), hu)
    hu = hu.clip(-1024).astype(np.int16)
    _, y, x = np.indices(shape)
    lungs = np.zeros(shape, np.uint8)
    for label, middle in ((1, 24), (2, 72)):
        lungs[np.hypot(y - 28, (x - middle) * 1.2) + 2 * noise(3) < 22] = label
    lungs[:, 26:30, 22:26] = 0
    mask, threshold = lungs > 0, literal_isodata(hu)

    cavity, wall = np.sum(list(map(literal_cavity, hu > threshold, mask)), axis=0)
    near = np.array([ndimage.distance_transform_edt(~one, 2.0) <= 10 for one in mask])
    shapes = [literal_log_moments(one == 1) - literal_log_moments(one == 2) for one in lungs]
    expected = {
        "calcification": sum(map(literal_calcification, hu, mask)),
        "water": np.sum(near & (np.abs(hu) <= 15)),
        "cavity": cavity,
        "cavity_wall": wall,
        "infection_ratio": np.sum(mask & (hu > threshold)) / mask.sum(),
        "shape": np.abs(shapes).sum(axis=1).mean(),
    }
    for number in range(1, 21):
        low, high = (-1024 + 4024 * edge / 20 for edge in (number - 1, number))
        below = hu <= high if number == 20 else hu < high
        expected[f"histogram_{number}"] = np.sum(mask & (hu >= low) & below)
    assert min(cavity, wall, expected["calcification"]) > 0
    assert isodata_threshold(hu) == threshold
    assert paper_features(hu, lungs, SPACING) == pytest.approx(expected, rel=1e-6)


def test_a_phantom_has_the_known_answers():
    hu, lungs = np.full((2, 60, 130), 100, np.int16), np.zeros((2, 60, 130), np.uint8)
    lungs[:, 9:50, 9:50], lungs[:, 9:50, 79:100] = 1, 2
    hu[lungs > 0] = -900
    hu[0, 20:30, 20:30], hu[0, 23:27, 23:27] = 100, -900  # a cavity of 16 in a wall of 84
    hu[0, 35:39, 20:24], hu[0, 36:38, 21:23] = 100, -900  # a bronchus: too small an object
    hu[1, 30:33, 30:33] = 1000  # calcium
    hu[1, 9:11, 20:25] = 1000  # a rib in the mask
    hu[1, 51:53, 80:90], hu[1, 58:, 80:90] = 0, 0  # water beside the lung, and far from it
    found = paper_features(hu, lungs, SPACING)

    voxels = 2 * 41 * (41 + 21)
    assert [found[name] for name in ("cavity", "cavity_wall")] == [16, 84]
    assert [found[name] for name in ("calcification", "water")] == [9, 20]
    assert found["infection_ratio"] == pytest.approx((84 + 12 + 19) / voxels)
    assert [found[f"histogram_{n}"] for n in (1, 6, 11)] == [voxels - 115, 96, 19]
    # A square has h1 = 1/6 and no other moment. A 2:1 rectangle has h1 = 5/24 and h2 = 1/64.
    assert found["shape"] == pytest.approx(math.log10(30 / 24) + math.log10(64))

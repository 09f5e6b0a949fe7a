"""Synthetic pictures that are no frontal chest film, made from films, CT scans and noise."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tbscan.io.ct_nifti import read_nifti
from tbscan.io.volume import Volume
from tbscan.xray.augmentation import smooth_field
from tbscan.xray.chest import SIDE


@dataclass(frozen=True)
class Body:
    """A CT scan in Hounsfield units, with axes (head to foot, front to back, right to left)."""

    voxels: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Body":
        return cls(Volume.from_array(*read_nifti(path)).hu[::-1])

    def projections(self, angles: np.ndarray) -> list[np.ndarray]:
        """What an X-ray tube would see: from the front at 0 degrees, from the side at 90."""
        # Bone absorbs far more at a film's voltage than its CT number says.
        density = np.clip(self.voxels + 1000, 0, 2500) + np.clip(self.voxels - 150, 0, 1000) * 2
        slices = [cv2.resize(plane.astype(np.float32), (160, 160)) for plane in density]
        turns = [cv2.getRotationMatrix2D((80, 80), float(angle), 1) for angle in angles]
        return [
            np.array([cv2.warpAffine(plane, turn, (160, 160)).sum(axis=0) for plane in slices])
            for turn in turns
        ]

    def section(self, rng: Generator) -> np.ndarray:
        axis = rng.choice([0, 0, 1, 1, 2])
        place = int(self.voxels.shape[axis] * rng.uniform(0.15, 0.85))
        slab = np.moveaxis(self.voxels, axis, 0)[place : place + rng.integers(1, 4)].mean(axis=0)
        centre, width = [(-600, 1500), (-500, 2000), (40, 400), (300, 2000)][rng.integers(4)]
        return np.clip((slab - centre) / width + 0.5, 0, 1)


def as_square(picture: np.ndarray) -> np.ndarray:
    resized = cv2.resize(picture.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return cv2.normalize(resized, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def one_lung_across(square: np.ndarray, lungs: np.ndarray, rng: Generator) -> np.ndarray:
    """One half of a film drawn out wide has a lateral view's build, with a real film's grain."""
    columns = np.flatnonzero(lungs.any(axis=0))
    middle = (columns[0] + columns[-1]) // 2 + int(rng.integers(10, 50))
    half = square[:, :middle] if rng.random() < 0.5 else square[:, middle - 60 :]
    return as_square(np.pad(half, ((0, 0), tuple(rng.integers(0, 70, 2)))))


def body_part(square: np.ndarray, lungs: np.ndarray, rng: Generator) -> np.ndarray:
    """A shoulder, a neck, a belly: any piece of a film with little of the lungs in it."""
    while True:
        height, width = rng.integers(70, 330, 2)
        top, left = rng.integers(SIDE - height), rng.integers(SIDE - width)
        window = np.s_[top : top + height, left : left + width]
        if lungs[window].sum() < rng.choice([0.03, 0.3]) * lungs.sum():
            piece = square[window]
            return as_square(np.hstack([piece, piece[:, ::-1]]) if rng.random() < 0.3 else piece)


def shapes(rng: Generator) -> np.ndarray:
    """Clouds, limbs, blobs and boxes, sometimes symmetrical as a skull or a pelvis is."""
    side = SIDE // 2
    slope = rng.uniform(0.3, 1.5)
    picture = sum(smooth_field(side, cells, rng) / cells**slope for cells in (3, 6, 12, 30, 90))
    picture = np.asarray(picture / np.std(picture) * rng.choice([0.03, 0.3, 1]), np.float32)
    for _ in range(rng.integers(0, 14)):
        layer = np.zeros_like(picture)
        a, b = rng.integers(0, side, (2, 2)).tolist()
        match rng.integers(3):
            case 0:
                cv2.line(layer, a, b, 1, int(rng.integers(2, 70)))
            case 1:
                cv2.ellipse(layer, a, (b[0] // 2, b[1] // 2), rng.uniform(0, 180), 0, 360, 1, -1)
            case _:
                cv2.rectangle(layer, a, b, 1, -1)
        picture += rng.normal(0.3, 1) * cv2.blur(layer, (int(rng.choice([1, 3, 9, 25])),) * 2)
    return as_square(picture + picture[:, ::-1] if rng.random() < 0.35 else picture)

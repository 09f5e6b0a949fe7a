"""Training examples for the chest network: real slices with synthetic disease painted in."""

import cv2
import numpy as np
from scipy import ndimage

from tbscan.ct import network_input
from tbscan.ct.network_input import FLUID, LEFT, MIDDLE, NETWORK_SPACING, RIGHT, SLICE_OFFSETS
from tbscan.training.ct_labels import TrainingScan

ROWS, COLUMNS = 96, 112
_MM = NETWORK_SPACING[0]
_Z, _Y, _X = (
    (axis * _MM).astype(np.float32)
    for axis in np.ix_(SLICE_OFFSETS, np.arange(ROWS), np.arange(COLUMNS))
)


def _inside(depth_mm: np.ndarray, edge_mm: float = _MM) -> np.ndarray:
    return np.clip(depth_mm / edge_mm + 0.5, 0, 1)


class Painter:
    """An endless, seeded source of (input channels, class shares, loss weights)."""

    def __init__(self, scans: list[TrainingScan], seed: int) -> None:
        self._scans = scans
        self._random = np.random.default_rng(seed)
        self._centres = [network_input.body_centre(scan.hu) for scan in scans]
        self._lung_slices = [
            np.flatnonzero(scan.shares[RIGHT : FLUID + 1].any(axis=(0, 2, 3))) for scan in scans
        ]
        white = self._random.standard_normal((48, ROWS + 64, COLUMNS + 64), np.float32)
        blurred = (ndimage.gaussian_filter(white, sigma, mode="wrap") for sigma in (0.4, 1, 2, 5))
        self._noises = [noise / noise.std() for noise in blurred]

    def example(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hu, drained, shares, known = self._posed_slices()
        if self._chance(0.25):
            self._paint_surroundings(hu, drained)
        if self._chance(0.35):
            self._paint_bowel_gas(hu, shares)
        for side in (RIGHT, LEFT):
            if shares[side].max() < 0.5:
                continue
            for _ in range(self._random.choice(4, p=[0.4, 0.42, 0.13, 0.05])):
                self._paint_lesion(hu, drained, shares[side])
            if self._chance(0.28) and shares[FLUID].max() < 0.5:
                self._paint_fluid(hu, drained, shares, side)
        dense_lung = (hu[MIDDLE] > -300) * shares[RIGHT : FLUID + 1, MIDDLE].sum(axis=0)
        midline = COLUMNS / 2 + self._random.normal(0, 4)
        inputs = network_input.channels(self._rescan(hu), midline)
        return inputs, shares[:, MIDDLE], known * (1 + 0.7 * dense_lung)

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _noise(self, coarseness: int) -> np.ndarray:
        z, y, x = self._random.integers((10, 0, 0), (38, 64, 64))
        return self._noises[coarseness][z + SLICE_OFFSETS, y : y + ROWS, x : x + COLUMNS]

    def _posed_slices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Another patient's build: turned, stretched, bent and perhaps mirrored."""
        random = self._random
        number = random.integers(len(self._scans))
        scan, (row, column) = self._scans[number], self._centres[number]
        index = random.choice(self._lung_slices[number] if self._chance(0.85) else len(scan.hu))
        offsets = np.rint(SLICE_OFFSETS * random.uniform(0.75, 1.3)).astype(int)
        slices = np.clip(index + offsets, 0, len(scan.hu) - 1)
        mirrored = self._chance(0.3)
        angle, size = random.normal(0, 0.12), np.exp(random.uniform(-0.17, 0.27))
        y = (_Y[0] / _MM - ROWS / 2 + random.normal(0, 4)) * size * random.uniform(0.87, 1.15)
        x = (_X[0] / _MM - COLUMNS / 2) * size * (-1 if mirrored else 1)
        bends = [
            cv2.resize(
                random.normal(0, 1.8, (4, 5)), (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC
            )
            for _ in range(2)
        ]
        rows = (row + y * np.cos(angle) + x * np.sin(angle) + bends[0]).astype(np.float32)
        columns = (column + x * np.cos(angle) - y * np.sin(angle) + bends[1]).astype(np.float32)

        def pose(array: np.ndarray, outside: float, wanted: np.ndarray = slices) -> np.ndarray:
            return np.stack(
                [
                    cv2.remap(array[z], columns, rows, cv2.INTER_LINEAR, borderValue=outside)
                    for z in wanted
                ]
            )

        shares = np.zeros((len(scan.shares), len(slices), ROWS, COLUMNS), np.float32)
        for label in (RIGHT, LEFT):
            shares[RIGHT + LEFT - label if mirrored else label] = pose(scan.shares[label], 0)
        middle = slices[MIDDLE : MIDDLE + 1]
        for label in range(FLUID, len(shares)):
            shares[label, MIDDLE] = pose(scan.shares[label], 0, middle)[0]
        shares[0, MIDDLE] = np.clip(1 - shares[1:, MIDDLE].sum(axis=0), 0, 1)
        known = pose(scan.known, 1, middle)[0]
        return pose(scan.hu, -1000), pose(scan.drained, -1000), shares, known

    def _paint_surroundings(self, hu: np.ndarray, drained: np.ndarray) -> None:
        """Arms, cushions and tables, which trap air that is not lung."""
        outside = (drained < -800) & (np.hypot(_Y - ROWS * _MM / 2, _X - COLUMNS * _MM / 2) > 75)
        cover = _inside(self._noise(3) - self._random.uniform(-0.5, 1), 0.25) * outside
        hu += cover * (float(self._random.choice([-850, -100, 30, 300])) - hu)

    def _paint_bowel_gas(self, hu: np.ndarray, shares: np.ndarray) -> None:
        """Under the diaphragm: where a lung lies above, and none at this level or below."""
        chest = shares[RIGHT : FLUID + 1].sum(axis=0)
        below = (chest[-1] > 0.5) & (chest[: MIDDLE + 1].max(axis=0) == 0) & (hu[0] > -200)
        if not below.any():
            return
        y, x = np.unravel_index(self._random.choice(np.flatnonzero(below)), below.shape)
        radius = self._random.uniform(8, 35)
        distance = np.sqrt((_Z + radius / 3) ** 2 + (_Y - _Y[0, y]) ** 2 + (_X - _X[0, 0, x]) ** 2)
        clear = ndimage.maximum_filter(chest, 3) < 0.3
        gas = _inside(radius - distance + self._noise(2) * radius / 6) * clear * (hu < 180)
        hu += gas * (-990 - hu)

    def _paint_lesion(self, hu: np.ndarray, drained: np.ndarray, lung: np.ndarray) -> None:
        """A mass, a lobe of consolidation or ground glass, perhaps with air or a cavity in it."""
        random = self._random
        z, y, x = np.unravel_index(random.choice(np.flatnonzero(lung >= 0.5)), lung.shape)
        offsets = _Z - _Z[z] * 0.8, _Y - _Y[0, y], _X - _X[0, 0, x]
        distance = np.sqrt(sum((offset * random.uniform(0.75, 1.3)) ** 2 for offset in offsets))
        lobar = self._chance(0.35)
        radius = random.uniform(45, 130) if lobar else random.uniform(10, 55)
        rough = self._noise(3) * random.uniform(0, 0.15) * min(radius, 60)
        depth = radius - distance + rough + self._noise(1) * random.uniform(0, 2) ** 2
        if lobar and self._chance(0.6):  # a fissure
            normal = random.normal(size=3)
            normal /= np.linalg.norm(normal)
            plane = sum(offset * float(part) for offset, part in zip(offsets, normal, strict=True))
            depth = np.minimum(depth, plane + 15 + rough / 2)
        cover = _inside(depth, _MM if self._chance(0.6) else random.uniform(3, 14))
        if self._chance(0.12):
            cover *= random.uniform(0.2, 0.7)
        elif self._chance(0.5):
            pores = self._noise(int(random.integers(3))) + self._noise(3) * 0.6
            cover *= np.clip((random.uniform(0.5, 2.8) - pores) * 1.5, 0, 1)
        density = random.uniform(22, 75) + self._noise(2) * random.uniform(0, 14)
        if self._chance(0.08):
            density += np.clip(self._noise(1) - 2.4, 0, 1) * 1500
        hu += cover * (drained + lung * density - hu)
        if self._chance(0.35):
            hollow = _inside(min(radius, 50) * random.uniform(0.3, 0.93) - distance + rough)
            if self._chance(0.25):  # a fluid level
                hollow *= _inside(random.uniform(0, 15) - offsets[1])
            hu += hollow * np.clip(lung * 2 - 1, 0, 1) * (-990 - hu)

    def _paint_fluid(
        self, hu: np.ndarray, drained: np.ndarray, shares: np.ndarray, side: int
    ) -> None:
        """A crescent with a meniscus: mostly at the back, sometimes loculated or lying prone."""
        random, lung = self._random, shares[side]
        angle = random.normal(0, 0.25) if self._chance(0.85) else random.uniform(0, 2 * np.pi)
        sine, cosine = float(np.sin(angle)), float(np.cos(angle))
        if sine * (1 if side == RIGHT else -1) > 0.6:  # fluid does not collect against the heart
            sine = -sine
        down, across = _Y * cosine + _X * sine, _X * cosine - _Y * sine
        height = np.where(lung >= 0.5, down, np.float32(-1e3))
        floor = height.max(axis=(1, 2), keepdims=True)
        deepest = np.broadcast_to(across, lung.shape)[(height > floor - 15) & (lung >= 0.5)].mean()
        thickness = 5 * 18 ** random.random() * (1 - _Z * random.uniform(-0.004, 0.014))
        level = np.maximum(floor, floor.max() - 25) - thickness
        meniscus = random.uniform(0.002, 0.009) * (across - deepest + random.normal(0, 8)) ** 2
        cover = _inside(down - level + meniscus + self._noise(3) * 1.2)
        if self._chance(0.25):  # lung that the fluid has pressed flat
            pressed = down - level + meniscus + random.uniform(0, 12) + self._noise(2) * 4
            hu += _inside(pressed) * (drained + lung * random.uniform(40, 90) - hu)
        hu += cover * (drained + lung * (random.uniform(-6, 22) + self._noise(1) * 4) - hu)
        shares[FLUID] += cover * lung
        shares[side] *= 1 - cover

    def _rescan(self, hu: np.ndarray) -> np.ndarray:
        """Another scanner: contrast, calibration and noise."""
        random = self._random
        hu += np.clip(hu - 50, 0, 250) * random.uniform(-0.4, 0.6) + random.normal(0, 6)
        return hu + self._noise(0) * (4 + random.exponential(7))

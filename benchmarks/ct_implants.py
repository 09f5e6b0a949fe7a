"""Synthetic disease implanted in a scan, as a scanner would record it.

Shapes are drawn on a fine grid and averaged into the voxels, so thin walls blur as real ones do.
This shares no code with the painting that trained the chest network.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from tbscan.io.volume import Volume

_FINE_MM = 0.65
_BLUR_MM = 0.5


@dataclass(frozen=True)
class Implant:
    """An ellipsoid of air `across` mm wide (0 for a mass) in a wall. `centre` is in voxels.

    `bronchus` is the width of a tube of air that leaves it along `direction`.
    """

    centre: tuple[int, ...]
    across: float
    wall: float
    stretch: tuple[float, ...] = (1, 1, 1)
    bronchus: float = 0
    direction: tuple[float, ...] = (0, 0, 1)
    density: float = 35

    @property
    def air_ml(self) -> float:
        return math.pi / 6 * self.across**3 * math.prod(self.stretch) / 1000


def implant(volume: Volume, one: Implant, random: np.random.Generator) -> None:
    """Changes the volume in place. A wall only adds tissue, so the chest wall stays as it was."""
    spacing = np.array(volume.spacing)
    reach = one.across / 2 * max(one.stretch) + one.wall + (20 if one.bronchus else 3)
    low = np.maximum(one.centre - np.ceil(reach / spacing).astype(int), 0)
    high = np.minimum(one.centre + np.ceil(reach / spacing).astype(int) + 1, volume.hu.shape)
    parts = np.ceil(spacing / _FINE_MM).astype(int)
    axes = np.ix_(
        *(
            (((np.arange(start * n, stop * n) + 0.5) / n - 0.5 - middle) * step).astype(np.float32)
            for start, stop, n, middle, step in zip(
                low, high, parts, one.centre, spacing, strict=True
            )
        )
    )

    def ellipsoid(margin: float) -> np.ndarray:
        radii = (float(one.across / 2 * factor + margin) for factor in one.stretch)
        return sum((axis / radius) ** 2 for axis, radius in zip(axes, radii, strict=True)) <= 1

    def recorded(fine: np.ndarray) -> np.ndarray:
        for axis, n in enumerate(parts):
            fine = np.add.reduceat(fine, range(0, fine.shape[axis], n), axis, np.float32) / n
        return ndimage.gaussian_filter(fine, _BLUR_MM / spacing)

    solid = ellipsoid(one.wall)
    air = ellipsoid(0) if one.across else np.zeros_like(solid)
    if one.bronchus:
        along = sum(axis * float(part) for axis, part in zip(axes, one.direction, strict=True))
        off_axis = sum(axis**2 for axis in axes) - along**2
        tube = (along > 0) & (along < reach - 3)
        air |= tube & (off_axis <= (one.bronchus / 2) ** 2)
        solid |= tube & (off_axis <= (one.bronchus / 2 + 1) ** 2)
    box = tuple(map(slice, low, high))
    hu, air, solid = volume.hu[box].astype(np.float32), recorded(air), recorded(solid)
    tissue = np.where(hu > 120, hu, one.density)
    mixed = hu * (1 - solid) + tissue * (solid - air) - 1000 * air
    volume.hu[box] = np.clip(mixed + solid * random.normal(0, 20, hu.shape), -1024, None)


def plan_cavities(
    volume: Volume, clear_lung: np.ndarray, count: int, random: np.random.Generator
) -> list[Implant]:
    """Up to `count` that do not touch: 8 to 50 mm across inside, with walls of 2 to 10 mm. In turn
    they lie free, against the pleura, and on a bronchus 2 to 5 mm wide that opens into the lung."""
    spacing = np.array(volume.spacing)
    thinning = np.array([1, 2, 2])
    depth = ndimage.distance_transform_edt(clear_lung[:, ::2, ::2], spacing * thinning)
    places = np.argwhere(depth > 0) * thinning
    depth = depth[depth > 0]
    middle = places.mean(axis=0)
    planned: list[Implant] = []
    for number in range(count):
        across, wall = 8 * (50 / 8) ** random.random(), random.uniform(2, 10)
        stretch = np.exp(random.uniform(-0.15, 0.15, 3))
        radius = across / 2 * stretch.max()
        pleural = number % 3 == 1
        fits = np.abs(depth - radius - wall / 2) < 1 if pleural else depth > radius + wall
        for other in planned:
            apart = np.linalg.norm((places - other.centre) * spacing, axis=1)
            fits &= apart > radius + wall + other.across * 0.6 + other.wall + 22
        if fits.any():
            centre = places[random.choice(np.flatnonzero(fits))]
            inward = (middle - centre) * spacing
            width = min(random.uniform(2, 5), across * 0.45) if number % 3 == 2 else 0
            direction = tuple(inward / np.linalg.norm(inward))
            planned.append(Implant(tuple(centre), across, wall, tuple(stretch), width, direction))
    return planned

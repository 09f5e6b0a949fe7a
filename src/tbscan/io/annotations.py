"""Lung masks and lesion outlines that lie beside labelled films."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.errors import TbscanError
from tbscan.io.discovery import IMAGE_SUFFIXES
from tbscan.io.film import read_mask
from tbscan.io.table import read_table

_CANVAS = 1024


@dataclass(frozen=True)
class Outline:
    """A film's lesions: polygons of (x, y) points on a picture of `size`, or mask files.

    Without a `size` (width, height), the points are in the film's own pixels.
    """

    polygons: tuple[np.ndarray, ...] = ()
    size: tuple[float, float] | None = None
    masks: tuple[Path, ...] = ()

    def draw(self, film_shape: tuple[int, int]) -> NDArray[np.uint8]:
        """0 or 255, covering the film's grid at a size of its own."""
        if self.masks:
            return union_of_masks(self.masks)
        canvas = np.zeros((_CANVAS, _CANVAS), np.uint8)
        for polygon in self.polygons:
            points = np.rint(polygon / (self.size or film_shape[::-1]) * _CANVAS).astype(np.int32)
            if points.min(axis=0).max() > _CANVAS:
                raise TbscanError(
                    "A lesion outline lies outside its film. If the films were resized, list their "
                    "first sizes in original_sizes.csv (file, width, height)."
                )
            cv2.fillPoly(canvas, [points], 255)
            cv2.polylines(canvas, [points], False, 255, 24 if len(points) <= 2 else 4)
        return canvas


def union_of_masks(paths: Iterable[Path]) -> NDArray[np.uint8]:
    first, *others = (read_mask(path) for path in paths)
    for other in others:
        first |= cv2.resize(other, first.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return first


class MaskFolders:
    """Finds a film's masks by its name, with any image suffix and with or without `_mask`."""

    def __init__(self, *folders: Path) -> None:
        self._by_stem: dict[str, list[Path]] = {}
        for folder in folders:
            for path in sorted(folder.rglob("*")):
                if path.suffix.lower() in IMAGE_SUFFIXES:
                    self._by_stem.setdefault(path.stem.removesuffix("_mask"), []).append(path)

    def of(self, film: Path) -> tuple[Path, ...]:
        found = self._by_stem.get(film.stem, [])
        # Films in normal/ and tb/ may share a name; their masks are then sorted the same way.
        alike = [mask for mask in found if mask.parent.name == film.parent.name]
        sides = all(mask.parent.name.lower().startswith(("left", "right")) for mask in found)
        if len(found) > 1 and not alike and not sides:
            raise TbscanError(f"{film} could have the mask {found[0]} or {found[1]}. Keep one.")
        return tuple(alike or found)


class Annotations:
    def __init__(self, folder: Path) -> None:
        root = folder.resolve().parent if folder.name in ("images", "CXR_png") else folder
        self._lungs = MaskFolders(root / "masks", root / "mask", root / "ManualMask")
        self._lesions = MaskFolders(root / "lesion_masks")
        sizes = root / "original_sizes.csv"
        self._sizes = {
            Path(row["file"]).stem: (row.number("width") or 1, row.number("height") or 1)
            for row in (read_table(sizes, ["file"]) if sizes.is_file() else [])
        }
        self._polygons: dict[str, tuple[np.ndarray, ...]] = {}
        for pattern in ("lesions.json", "via_*.json", "**/Annotations_AllinOne_json.json"):
            for path in root.glob(pattern):
                self._polygons |= _read_via(path)

    def lung_masks(self, film: Path) -> tuple[Path, ...]:
        return self._lungs.of(film)

    def outline(self, film: Path) -> Outline | None:
        if polygons := self._polygons.get(film.stem):
            return Outline(polygons, self._sizes.get(film.stem))
        masks = self._lesions.of(film)
        return Outline(masks=masks) if masks else None


def _read_via(path: Path) -> dict[str, tuple[np.ndarray, ...]]:
    """An export or a saved project of the VGG Image Annotator, version 1 or 2."""
    try:
        document = json.loads(path.read_bytes())
        polygons = {}
        for entry in document.get("_via_img_metadata", document).values():
            regions = entry["regions"]
            listed = regions.values() if isinstance(regions, dict) else regions
            shapes = (_points(region["shape_attributes"]) for region in listed)
            polygons[Path(entry["filename"]).stem] = tuple(shapes)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TbscanError(f"{path} is not VIA JSON ({error!r}). Export it again.") from error
    return polygons


def _points(shape: Mapping[str, Any]) -> np.ndarray:
    if "all_points_x" in shape:
        return np.array([shape["all_points_x"], shape["all_points_y"]], float).T
    if shape["name"] == "rect":
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        return corners * (shape["width"], shape["height"]) + (shape["x"], shape["y"])
    centre = np.ravel([shape["cx"], shape["cy"]]).astype(float)
    if shape["name"] == "point":
        return np.array([centre, centre])
    angles = np.linspace(0, 2 * np.pi, 32)
    across, down = (shape.get(axis, shape.get("r")) for axis in ("rx", "ry"))
    rim = (across * np.cos(angles) + 1j * down * np.sin(angles)) * np.exp(
        1j * shape.get("theta", 0)
    )
    return centre + np.column_stack([rim.real, rim.imag])

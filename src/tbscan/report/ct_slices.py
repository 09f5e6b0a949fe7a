"""The slices that best show each finding, with outlines, as a radiologist would hang them."""

from dataclasses import dataclass

import cv2
import numpy as np

from tbscan.ct.chest import SIDES
from tbscan.ct.findings import Finding, Findings
from tbscan.report.page import image_uri

LUNG_COLOUR = (70, 200, 120)
# In the order of drawing.
COLOURS = {
    Finding.EFFUSION: (60, 170, 255),
    Finding.AFFECTED: (255, 200, 40),
    Finding.CAVITY_WALL: (255, 140, 210),
    Finding.CAVITY: (255, 70, 70),
    Finding.CALCIFICATION: (190, 120, 255),
}
_LUNG_WINDOW, _SOFT_WINDOW = (-1250, 250), (-160, 300)
_PIXEL_MM = 0.5
_MOST_CAVITIES = 6


@dataclass(frozen=True)
class KeySlice:
    """`index` counts the chest's axial slices; a view from the front has none."""

    caption: str
    index: int | None
    uri: str


def key_slices(findings: Findings) -> list[KeySlice]:
    chest, labels = findings.chest, findings.labels

    def axial(caption: str, index: int, window: tuple[int, int] = _LUNG_WINDOW) -> KeySlice:
        planes = chest.hu[index], chest.in_lung[index], labels[index]
        return KeySlice(caption, index, _picture(*planes, chest.spacing[1:], window))

    weights = chest.in_lung.sum(axis=(0, 2)) + 20 * ((labels > 0) & chest.in_lung).sum(axis=(0, 2))
    row = int(weights.argmax())
    front = chest.hu[::-1, row], chest.in_lung[::-1, row], labels[::-1, row]
    views = [KeySlice("From the front", None, _picture(*front, chest.spacing[::2], _LUNG_WINDOW))]
    for number, cavity in enumerate(findings.measurements.cavities[:_MOST_CAVITIES], 1):
        views.append(axial(f"Cavity {number}, {cavity.side} lung", cavity.centre[0]))
    wanted = [
        (
            f"Most affected, {side} lung",
            (labels == Finding.AFFECTED) & (chest.lungs == value),
            _LUNG_WINDOW,
        )
        for side, value in SIDES.items()
    ]
    wanted.append(("Effusion", labels == Finding.EFFUSION, _SOFT_WINDOW))
    wanted.append(("Calcification", labels == Finding.CALCIFICATION, _SOFT_WINDOW))
    for caption, mask, window in wanted:
        if mask.any():
            views.append(axial(caption, int(mask.sum(axis=(1, 2)).argmax()), window))
    # Fixed levels as well, so that a reader can see what was missed.
    for caption, height in (("Upper lungs", 0.8), ("Middle lungs", 0.55), ("Lower lungs", 0.3)):
        views.append(axial(caption, int(height * len(labels))))
    return views


def _picture(
    hu: np.ndarray,
    lung: np.ndarray,
    labels: np.ndarray,
    spacing: tuple[float, ...],
    window: tuple[int, int],
) -> str:
    size = round(hu.shape[1] * spacing[1] / _PIXEL_MM), round(hu.shape[0] * spacing[0] / _PIXEL_MM)
    grey = np.interp(cv2.resize(hu, size), window, (0, 255)).astype(np.uint8)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    masks = {finding: labels == finding for finding in COLOURS}
    masks[Finding.AFFECTED] = (labels > 0) & (labels != Finding.EFFUSION)
    for mask, colour in [(lung, LUNG_COLOUR), *((masks[one], COLOURS[one]) for one in COLOURS)]:
        large = (cv2.resize(mask.astype(np.float32), size) >= 0.5).view(np.uint8)
        outlines, _ = cv2.findContours(large, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(
            picture, outlines, -1, colour, 1 if colour is LUNG_COLOUR else 2, cv2.LINE_AA
        )
    for letter, column in (("R", 8), ("L", size[0] - 24)):
        for shade, thickness in ((0, 5), (255, 2)):
            cv2.putText(picture, letter, (column, 28), 0, 0.8, (shade,) * 3, thickness, cv2.LINE_AA)
    return image_uri(picture)

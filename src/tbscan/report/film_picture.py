"""A film made fit to look at, and the lung outline and heat map that lie over it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tbscan.xray.assessment import Assessment

Picture = NDArray[np.uint8]

_OUTLINE = (60, 200, 235, 255)
# Heat level, then red, green, blue and opacity. Faint heat stays clear, so normal films are quiet.
_HEAT_STOPS = np.array(
    [
        (0, 255, 225, 60, 0),
        (40, 255, 225, 60, 0),
        (110, 255, 170, 20, 85),
        (190, 250, 80, 20, 120),
        (255, 225, 20, 30, 140),
    ]
)
_HEAT_COLOURS = np.stack(
    [np.interp(np.arange(256), _HEAT_STOPS[:, 0], channel) for channel in _HEAT_STOPS.T[1:]], axis=1
).astype(np.uint8)


def fitted(shape: tuple[int, ...], longest: int) -> tuple[int, int]:
    """`shape`, reduced if need be so that neither side is over `longest`."""
    scale = min(1.0, longest / max(shape))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def viewable(pixels: np.ndarray, longest: int) -> Picture:
    """8-bit grey, at most `longest` pixels a side."""
    rows, columns = fitted(pixels.shape, longest)
    # Averaging every pixel of a large film would cost a third as much as scoring it.
    step = max(1, max(pixels.shape) // (2 * longest))
    small = pixels[::step, ::step]
    if small.shape != (rows, columns):
        small = cv2.resize(small, (columns, rows), interpolation=cv2.INTER_AREA)
    sparse = max(1, min(rows, columns) // 200)
    low, high = np.percentile(small[::sparse, ::sparse], (0.1, 99.9))
    levels = np.interp(
        np.arange(np.iinfo(small.dtype).max + 1), (low, max(high, low + 1)), (0, 255)
    )
    return np.rint(levels).astype(np.uint8)[small]


def outline_layer(assessment: Assessment, shape: tuple[int, int]) -> Picture | None:
    """RGBA."""
    if (mask := assessment.mask(shape)) is None:
        return None
    layer = np.zeros((*shape, 4), np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(layer, contours, -1, _OUTLINE, 2 if max(shape) > 400 else 1)
    return layer


def heat_layer(assessment: Assessment, shape: tuple[int, int]) -> Picture | None:
    """RGBA."""
    heat = assessment.heatmap(shape)
    return None if heat is None else _HEAT_COLOURS.take(heat, axis=0)


def annotated(pixels: np.ndarray, assessment: Assessment, longest: int) -> Picture:
    """RGB: the film with whichever of the two layers the assessment has."""
    from PIL import Image

    grey = viewable(pixels, longest)
    picture = Image.fromarray(grey).convert("RGB")
    for draw in (heat_layer, outline_layer):
        if (layer := draw(assessment, (grey.shape[0], grey.shape[1]))) is not None:
            top = Image.fromarray(layer)
            picture.paste(top, mask=top)
    return np.asarray(picture)

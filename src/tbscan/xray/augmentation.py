"""Training copies of a film that look as if another machine, or a phone, had made them."""

import string

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tbscan.xray.chest import SIDE, Chest
from tbscan.xray.preparation import enhance, stretch

# Raise it when the copies change, so that no cached one is used.
VERSION = 1


def training_copy(
    chest: Chest, lesions: NDArray[np.bool_], rng: Generator
) -> tuple[Chest, NDArray[np.bool_]]:
    """The same patient on another day and another machine, mirrored half of the time."""
    pose = random_pose(SIDE, rng, strength=0.5)
    if rng.random() < 0.5:
        pose = pose @ [[-1, 0, SIDE - 1], [0, 1, 0], [0, 0, 1]]
    # The lung network errs a little on new films, and the view of the thorax moves with it.
    astray = random_pose(SIDE, rng, strength=0.12) @ pose
    pixels = cv2.warpPerspective(
        chest.pixels, pose, (SIDE, SIDE), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    pixels = imitate_machine(pixels, rng)
    lungs = warp(chest.lungs.astype(np.uint8), astray) > 0
    return Chest(pixels, enhance(pixels), lungs), warp(lesions.astype(np.uint8), pose) > 0


def with_gross_disease(chest: Chest, rng: Generator) -> tuple[Chest, NDArray[np.bool_]]:
    """A normal film made severely ill, and where. Few real films are, and none may be missed."""
    pixels = (white_out if rng.random() < 0.4 else opacify)(chest.pixels, chest.lungs, rng)
    whitened = cv2.blur(pixels - chest.pixels, (15, 15)) * chest.lungs
    return Chest(pixels, enhance(pixels), chest.lungs), whitened > max(20, 0.4 * whitened.max())


def imitate_machine(square: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
    """Change everything but the anatomy and its position."""
    image = square.astype(np.float32) / 255
    steps = (
        (0.35, _wires_and_tubes),
        (0.4, _uneven_light),
        (0.9, _tone_curve),
        (0.5, _edge_processing),
        (0.3, _text),
        (0.35, _noise),
    )
    for chance, step in steps:
        if rng.random() < chance:
            image = np.clip(step(image, rng), 0, 1)
    result = stretch(image * 255)
    return _low_resolution(result, rng) if rng.random() < 0.45 else result


def random_pose(side: int, rng: Generator, strength: float = 1) -> NDArray[np.float64]:
    """A 3 x 3 warp: tilted, zoomed, stretched, shifted, and seen a little from one side."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
    angle = strength * rng.normal(0, 0.07)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    zoom = np.exp(strength * (rng.uniform(-0.25, 0.12) + rng.uniform(-0.1, 0.1, 2)))
    wobble = strength * (rng.uniform(-0.12, 0.12, 2) + rng.normal(0, 0.025, (4, 2)))
    moved = corners @ turn * zoom + wobble
    source, target = (((points + 1) * side / 2).astype(np.float32) for points in (corners, moved))
    return cv2.getPerspectiveTransform(source, target)


def warp(image: np.ndarray, pose: np.ndarray, fill: int = 0) -> np.ndarray:
    return cv2.warpPerspective(image, pose, image.shape[::-1], borderValue=fill)


def smooth_field(side: int, cells: int, rng: Generator) -> NDArray[np.float32]:
    coarse = rng.normal(size=(cells, cells)).astype(np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def opacify(
    square: NDArray[np.uint8], lungs: NDArray[np.bool_], rng: Generator
) -> NDArray[np.uint8]:
    """Whiten part of the lungs, up to a whole lung, as consolidation does."""
    side = len(square)
    centre = np.argwhere(lungs[::8, ::8])
    row, column = centre[rng.integers(len(centre))] * 8
    blob = np.zeros((side, side), np.float32)
    axes = tuple(int(side * rng.uniform(0.06, limit)) for limit in (0.2, 0.4))
    cv2.ellipse(blob, (int(column), int(row)), axes, rng.uniform(-30, 30), 0, 360, 1, -1)
    blob = cv2.blur(blob, (side // 10,) * 2) * cv2.blur(lungs.astype(np.float32), (9, 9))
    density = np.clip(blob * (rng.uniform(0.4, 0.85) + 0.1 * smooth_field(side, 24, rng)), 0, 1)
    tissue = np.percentile(square[::8, ::8], 75)
    return (square + density * np.maximum(tissue - square, 0)).astype(np.uint8)


def white_out(
    square: NDArray[np.uint8], lungs: NDArray[np.bool_], rng: Generator
) -> NDArray[np.uint8]:
    """Fill one side of the chest from below, as a large effusion or a destroyed lung does."""
    side = len(square)
    rows, columns = np.nonzero(lungs[::4, ::4])
    middle = 2 * (columns.min() + columns.max())
    level = 4 * (rows.min() + np.ptp(rows) * rng.uniform(-0.3, 0.6))
    fluid = cv2.dilate(lungs.astype(np.float32), np.ones((21, 21)))
    fluid[: max(0, int(level))] = 0
    fluid[:, slice(middle) if rng.random() < 0.5 else slice(middle, side)] = 0
    density = cv2.blur(fluid, (25, 25)) * rng.uniform(0.8, 0.95)
    tissue = np.percentile(square[::8, ::8], rng.uniform(65, 85))
    return (square + density * np.maximum(tissue - square, 0)).astype(np.uint8)


def _tone_curve(image: np.ndarray, rng: Generator) -> np.ndarray:
    levels = np.concatenate([[0], np.cumsum(np.exp(rng.normal(0, 0.35, 5)))])
    grey = np.linspace(0, 1, 1024) ** np.exp(rng.uniform(-0.5, 0.5))
    curve = np.interp(grey, np.linspace(0, 1, 6), levels / levels[-1]).astype(np.float32)
    return curve[(image * 1023).astype(np.intp)]


def _uneven_light(image: np.ndarray, rng: Generator) -> np.ndarray:
    return 0.85 * image * (1 + rng.uniform(0.03, 0.12) * smooth_field(len(image), 3, rng))


def _edge_processing(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Makers sharpen or soften their pictures, each at its own scale."""
    width = int(rng.choice([3, 5, 9, 21, 41]))
    detail = image - cv2.blur(cv2.blur(image, (width, width)), (width, width))
    return 0.05 + 0.9 * (image + rng.uniform(-0.5, 1.0) * detail)


def _noise(image: np.ndarray, rng: Generator) -> np.ndarray:
    return image + rng.uniform(0.002, 0.02) * rng.standard_normal(image.shape, np.float32)


def _text(image: np.ndarray, rng: Generator) -> np.ndarray:
    ink = np.zeros(image.shape, np.uint8)
    for _ in range(rng.integers(1, 4)):
        word = "".join(rng.choice(list(string.ascii_uppercase + string.digits), rng.integers(1, 9)))
        corner = (rng.uniform(0, (0.9, 1)) ** (1, 2) * len(image)).astype(int).tolist()
        cv2.putText(ink, word, corner, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 0.9), 255, 2)
    return np.maximum(image, ink / np.float32(255))


def _wires_and_tubes(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Leads, catheters, buttons and implanted boxes, none of which is disease."""
    side = len(image)
    metal = np.zeros(image.shape, np.uint8)
    along = np.linspace(0, 1, 40)[:, None]
    for _ in range(rng.integers(1, 5)):
        a, b, c, d = rng.uniform(0.05, 0.95, (4, 2)) * side
        back = 1 - along
        path = (a * back**3 + 3 * along * back * (b * back + c * along) + d * along**3).astype(int)
        density = int(rng.integers(40, 160))
        cv2.polylines(metal, [path], False, density, int(rng.integers(1, 4)), cv2.LINE_AA)
        end = path[-1].tolist()
        if rng.random() < 0.5:
            cv2.circle(metal, end, int(rng.integers(5, 12)), density + 60, 2, cv2.LINE_AA)
            cv2.circle(metal, end, 3, 230, -1, cv2.LINE_AA)
        elif rng.random() < 0.2:
            axes = rng.integers(12, 32, 2).tolist()
            cv2.ellipse(metal, end, axes, rng.uniform(0, 180), 0, 360, 220, -1, cv2.LINE_AA)
    return image + (1 - image) * cv2.GaussianBlur(metal, (3, 3), 0) / np.float32(255)


def _low_resolution(square: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
    side = int(len(square) * rng.choice([rng.uniform(0.44, 0.56), rng.uniform(0.56, 1)]))
    small = cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
    _, packed = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))])
    unpacked = cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(unpacked, square.shape, interpolation=cv2.INTER_CUBIC)

"""What the chest network sees and says. Training and scoring share these definitions."""

from pathlib import Path

import numpy as np

from tbscan.io.volume import Spacing

BUILT_IN_NETWORK = Path(__file__).with_name("chest.onnx")
NETWORK_SPACING: Spacing = (3.0, 3.0, 3.0)
# Slices well above and below tell a mass from the dome of the diaphragm.
SLICE_OFFSETS = np.array([-9, -5, -2, 0, 2, 5, 9])
MIDDLE = len(SLICE_OFFSETS) // 2
INPUT_CHANNELS = len(SLICE_OFFSETS) + 4
SIZE_MULTIPLE = 16

BACKGROUND, RIGHT, LEFT, FLUID, AIRWAY = CLASSES = range(5)


def neighbours(index: int, count: int) -> np.ndarray:
    return np.clip(index + SLICE_OFFSETS, 0, count - 1)


def body_centre(hu: np.ndarray) -> tuple[float, float]:
    """The row and column of the centre of the tissue."""
    tissue = (hu > -300).sum(axis=0) + 1e-9
    rows, columns = (np.average(range(n), weights=tissue.sum(1 - axis))
                     for axis, n in enumerate(tissue.shape))  # fmt: skip
    return float(rows), float(columns)


def channels(stack: np.ndarray, midline: float) -> np.ndarray:
    """A wide window on every slice, a soft-tissue window on the middle three, and the side."""
    wide = np.clip(stack, -1000, 600) / 500 + 0.5
    soft = np.clip(stack[MIDDLE - 1 : MIDDLE + 2] - 20, -150, 150) / 100
    side = np.tanh((np.arange(stack.shape[2]) - midline) / 25)
    return np.concatenate(
        [wide, soft, np.broadcast_to(side, (1, *stack.shape[1:]))], dtype=np.float32
    )

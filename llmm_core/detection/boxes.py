"""Boxes as (n, 4) arrays of x, y, width and height."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.data.dataset import Box

if TYPE_CHECKING:
    from llmm_core.detection.findings import Detection

#: The class of windows that hold no object. Data may spell it in any letter case.
BACKGROUND = "background"


def is_background(label: str) -> bool:
    return label.casefold() == BACKGROUND


def as_array(boxes: Iterable["Box | Detection"]) -> np.ndarray:
    return np.array([(b.x, b.y, b.width, b.height) for b in boxes], np.float64).reshape(-1, 4)


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, :2] + boxes[:, 2:] / 2


def sizes(boxes: np.ndarray) -> np.ndarray:
    """The side of a square of each one's area."""
    return np.sqrt(boxes[:, 2] * boxes[:, 3])


def around(middles: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Boxes from their (n, 2) centres and their widths and heights."""
    return np.hstack([middles - sides / 2, np.broadcast_to(sides, middles.shape)])


def overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union, for (…, 4) boxes that broadcast against each other."""
    ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = np.maximum(ends - np.maximum(a[..., :2], b[..., :2]), 0).prod(-1)
    return shared / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared)


def object_classes(classes: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in classes if not is_background(name))

"""Evidence as a picture."""

import cv2
import numpy as np

from llmm_core.classifier.explanation import Explanation
from llmm_core.data.images.scaling import resized

#: Orange and blue, which all kinds of colour vision tell apart.
FOR, AGAINST = (230, 97, 1), (5, 113, 176)
_STRONGEST_OPACITY = 0.75


def evidence_map(places: np.ndarray, evidence: np.ndarray, width: int, height: int) -> np.ndarray:
    """(height, width): each patch's evidence, spread evenly over its square in the picture."""
    x, y, half = places[:, 0] + 0.5, places[:, 1] + 0.5, places[:, 2] / 2
    left, top = (np.rint(v - half).clip(0, n - 1).astype(int) for v, n in ((x, width), (y, height)))
    right = np.rint(x + half).clip(left + 1, width).astype(int)
    bottom = np.rint(y + half).clip(top + 1, height).astype(int)
    density = evidence / ((right - left) * (bottom - top))
    corners = np.zeros((height + 1, width + 1))
    for rows, columns, sign in (
        (top, left, 1),
        (top, right, -1),
        (bottom, left, -1),
        (bottom, right, 1),
    ):
        np.add.at(corners, (rows, columns), sign * density)
    return corners.cumsum(0).cumsum(1)[:-1, :-1]


def heat_colours(heat: np.ndarray, scale: float | None = None) -> np.ndarray:
    """(height, width, RGBA) bytes. Evidence of ±`scale` and more gets the strongest colour."""
    scale = scale or heat_scale(heat)
    colours = np.empty((*heat.shape, 4), np.uint8)
    colours[..., :3] = np.array([AGAINST, FOR], np.uint8)[(heat > 0).astype(np.intp)]
    colours[..., 3] = 255 * _STRONGEST_OPACITY * np.minimum(np.abs(heat) / scale, 1)
    return colours


def heat_scale(heat: np.ndarray) -> float:
    """Nearly the largest magnitude, so that a single hot spot does not fade the rest."""
    magnitudes = np.abs(heat[::2, ::2])
    covered = magnitudes[magnitudes > 1e-9 * magnitudes.max()]
    return float(np.quantile(covered, 0.98)) if len(covered) else 1.0


def overlay(
    explanation: Explanation, label: str | None = None, longest_side: int = 640
) -> np.ndarray:
    """(height, width, RGB) bytes: the image in grey under the evidence for and against `label`."""
    picture = explanation.observation.picture
    zoom = longest_side / max(picture.original_size)
    size = [max(1, round(side * zoom)) for side in picture.original_size]
    evidence, _ = explanation.evidence(label)
    heat = evidence_map(explanation.places, evidence, picture.width, picture.height)
    colours = heat_colours(cv2.resize(heat, size))
    opacity = colours[..., 3:] / np.float32(255)
    grey = resized(picture.grey, *size)[..., None]
    return (grey * (1 - opacity) + colours[..., :3] * opacity).round().astype(np.uint8)

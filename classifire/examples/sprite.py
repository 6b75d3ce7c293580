"""A transparent sheet to draw one shaded object on."""

import math
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

Colour: TypeAlias = tuple[float, ...] | np.ndarray

#: OpenCV takes coordinates in fixed point, with this many bits of fraction.
_BITS = 4
_TURN = np.linspace(0, 2 * math.pi, 40, endpoint=False)


def oval(centre: ArrayLike, across: float, down: float | None = None) -> np.ndarray:
    """The outline of an ellipse with these half axes, or of a circle."""
    return np.stack([across * np.cos(_TURN), (down or across) * np.sin(_TURN)], 1) + np.asarray(
        centre
    )


def rounded(corners: ArrayLike, *, closed: bool = True) -> np.ndarray:
    """A smooth curve inside `corners`, by Chaikin's corner cutting. A doubled one stays sharp."""
    points = np.asarray(corners, float)
    for _ in range(3):
        after = np.concatenate([points[1:], points[:1]])
        cut = np.stack([3 * points + after, points + 3 * after], 1).reshape(-1, 2) / 4
        points = cut if closed else np.concatenate([points[:1], cut[:-2], points[-1:]])
    return points


class Sprite:
    """`pixels` is premultiplied RGBA. Drawings lie within ±1 of the centre, with y downwards."""

    def __init__(self, side: int, tilt: float, mirrored: bool, light: float) -> None:
        """`tilt` and `light` are angles in radians. At 0 the light comes from above."""
        self.pixels = np.zeros((side, side, 4), np.uint8)
        self._zoom = side / 2.2
        cos, sin = math.cos(tilt), math.sin(tilt)
        flip = -1 if mirrored else 1
        self._matrix = self._zoom * np.array([[flip * cos, flip * sin], [-sin, cos]])
        self._light = np.array([math.sin(light), -math.cos(light)])

    def fill(self, outline: ArrayLike, colour: Colour) -> None:
        cv2.fillPoly(self.pixels, [self._fixed(outline)], _opaque(colour), cv2.LINE_AA, _BITS)

    def stroke(self, line: ArrayLike, colour: Colour, width: float, closed: bool = False) -> None:
        """One line as (points, 2), or several as (lines, points, 2)."""
        points = self._fixed(line)
        lines = list(points.reshape(-1, *points.shape[-2:]))
        thickness = max(1, round(width * self._zoom))
        cv2.polylines(self.pixels, lines, closed, _opaque(colour), thickness, cv2.LINE_AA, _BITS)

    def tube(self, line: ArrayLike, colour: Colour, width: float) -> None:
        """A stroke with a dark side and a gleam."""
        towards = self._light @ np.linalg.inv(self._matrix) * self._zoom * width
        line, colour = np.asarray(line), np.asarray(colour)
        self.stroke(line, colour * 0.55, width)
        self.stroke(line + 0.14 * towards, colour, 0.62 * width)
        self.stroke(line + 0.24 * towards, colour * 0.6 + 102, 0.15 * width)

    def body(self, outline: ArrayLike, colour: Colour, depth: float) -> None:
        """A filled shape that curves away from the light over `depth` from its edge."""
        points = self._fixed(outline)
        corner = np.maximum((points.min(0) >> _BITS) - 1, 0)
        (left, top), (right, bottom) = corner, (points.max(0) >> _BITS) + 2
        region = self.pixels[top:bottom, left:right]
        points -= corner << _BITS
        mask, lit = np.zeros((2, *region.shape[:2]), np.uint8)
        reach = max(2, round(depth * self._zoom))
        shift = (self._light * reach * 0.4 * 2**_BITS).astype(np.int32)
        cv2.fillPoly(mask, [points], 255, cv2.LINE_8, _BITS)
        cv2.fillPoly(lit, [points + shift], 255, cv2.LINE_8, _BITS)
        for _ in range(2):
            lit = cv2.blur(lit, (reach | 1, reach | 1), borderType=cv2.BORDER_CONSTANT)
        shades = np.full((256, 1, 4), 255, np.uint8)
        shades[:, 0, :3] = np.outer(np.linspace(0.45, 1.04, 256), colour).clip(0, 255)
        cv2.copyTo(cv2.LUT(cv2.merge([lit] * 4), shades), mask, region)

    def _fixed(self, points: ArrayLike) -> np.ndarray:
        placed = np.asarray(points) @ self._matrix + len(self.pixels) / 2
        return (placed * 2**_BITS).astype(np.int32)


def _opaque(colour: Colour) -> list[float]:
    return [*map(float, colour), 255]

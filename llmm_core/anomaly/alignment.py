"""Bringing a lone part on a plain ground to one place and angle.

A part's place is the centroid of its silhouette. Its angle is the turn at which that silhouette, in
polar coordinates, correlates best with a template.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.anomaly import frames
from llmm_core.data.images.scaling import resized

#: Parts are found in a sketch whose longer side has this many pixels.
SKETCH = 224
_ANGLES, _RADII = 360, 48
#: The share of the good images that must show a lone part, and of what stands out that it must be.
_LONE = 0.9
#: The share of a sketch's rim that a lone part may cover.
_ON_RIM = 0.05
#: Parts whose angles spread less are held in place, and a turned one is then a defect.
_LEAST_SPREAD = math.radians(8)
#: Turning must remove this share of the differences between good parts.
_LEAST_GAIN = 0.5
#: Around the good parts, as a share of their length.
_MARGIN = 0.05
#: What stands out from the ground is dust while it has less than this share of the part's area.
_DUST = 0.02
_BODY_SIZE = 64, 64


class Silhouette(NamedTuple):
    """In a sketch of the picture."""

    #: (rows, columns): 1 on what stands out from the ground, without the dust.
    mask: np.ndarray
    #: (pixels, 2): x and y of the largest such region, from its centroid.
    points: np.ndarray
    centroid: np.ndarray
    is_lone: bool

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Silhouette":
        zoom = SKETCH / max(pixels.shape[:2])
        width, height = (max(2, round(side * zoom)) for side in pixels.shape[1::-1])
        sketch = np.atleast_3d(resized(pixels, width, height)).astype(np.float32)
        rim = np.ones((height, width), bool)
        rim[1:-1, 1:-1] = False
        contrast = np.abs(sketch - np.median(sketch[rim], axis=0)).max(2)
        _, salient = cv2.threshold(contrast.astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
        # Filled, since a shiny part may mirror the colour of the ground.
        salient = cv2.morphologyEx(salient, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        edges, _ = cv2.findContours(salient, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(salient, edges, -1, 1, cv2.FILLED)
        count, regions, measures, centroids = cv2.connectedComponentsWithStats(salient)
        if count < 2:
            middle = np.array([width, height]) / 2
            return cls(np.zeros_like(contrast), np.zeros((1, 2)), middle, False)
        areas = measures[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
        part = regions == (largest := int(areas.argmax()))
        is_lone = part[rim].mean() <= _ON_RIM and areas[largest] >= _LONE * areas.sum()
        points = np.argwhere(part)[:, ::-1] - centroids[largest]
        mask = (areas >= _DUST * areas[largest]).astype(np.float32)[regions]
        return cls(mask, points, centroids[largest], bool(is_lone))

    @property
    def axis(self) -> float:
        """The angle of its longest axis."""
        (xx, xy), (_, yy) = self.points.T @ self.points
        return math.atan2(2 * xy, xx - yy) / 2

    def polar(self, radius: float, angle: float = 0) -> np.ndarray:
        """(angles, radii) from `angle` on. Its squares are weighted by the area that they cover."""
        angles = angle + np.arange(_ANGLES)[:, None] * (2 * math.pi / _ANGLES)
        radii = np.linspace(0, radius, _RADII + 1)[1:]
        x = (self.centroid[0] + radii * np.cos(angles)).astype(np.float32)
        y = (self.centroid[1] + radii * np.sin(angles)).astype(np.float32)
        return cv2.remap(self.mask, x, y, cv2.INTER_LINEAR) * np.sqrt(radii, dtype=np.float32)

    def angle_to(self, template: np.ndarray, radius: float) -> float:
        """The angle from which its polar picture is most like `template`."""
        spectra = np.fft.rfft(self.polar(radius), axis=0) * np.fft.rfft(template, axis=0).conj()
        # A longer inverse transform interpolates between the angles.
        correlation = np.fft.irfft(spectra.sum(1), 8 * _ANGLES)
        return 2 * math.pi * float(correlation.argmax()) / len(correlation)

    def frame(self, angle: float, window: np.ndarray) -> np.ndarray:
        """Of a `window` around its centroid, which is turned by `angle`."""
        rotation, corner = _rotation(angle), window[:2]
        in_sketch = np.c_[rotation * (window[2:] - corner), rotation @ corner + self.centroid + 0.5]
        return in_sketch / np.array(self.mask.shape[::-1])[:, None]


@dataclass(frozen=True, eq=False)
class Alignment:
    """Lengths are in pixels of a sketch."""

    #: (angles, radii): the mean silhouette of the good parts, lying along the x axis.
    template: np.ndarray
    radius: float
    #: Left, top, right and bottom of the window around a part that lies so, from its centroid.
    window: np.ndarray
    #: Stretched over the window: where most good parts lie.
    body: np.ndarray

    @classmethod
    def of(cls, good: Sequence[Silhouette]) -> "Alignment | None":
        """None unless the good images show one lone part at varying angles."""
        parts = [each for each in good if each.is_lone]
        if len(parts) < max(2, _LONE * len(good)):
            return None
        radius = float(np.median([np.linalg.norm(each.points, axis=1).max() for each in parts]))
        template = parts[0].polar(radius, parts[0].axis)
        for _ in range(2):
            posed = [(each, each.angle_to(template, radius)) for each in parts]
            turned = np.array([each.polar(radius, angle) for each, angle in posed])
            template = turned.mean(0)
        agreement = abs(np.mean([np.exp(1j * angle) for _, angle in posed]))
        if agreement > math.exp(-(_LEAST_SPREAD**2) / 2):
            return None
        as_they_lie = np.array([each.polar(radius) for each in parts])
        if turned.var(0).sum() >= (1 - _LEAST_GAIN) * as_they_lie.var(0).sum():
            return None
        points = np.vstack([each.points @ _rotation(angle) for each, angle in posed])
        margin = _MARGIN * 2 * radius
        window = np.r_[points.min(0) - margin, points.max(0) + margin]
        bodies = [frames.cut(p.mask, p.frame(angle, window), _BODY_SIZE) for p, angle in posed]
        return cls(template, radius, window, np.mean(bodies, 0) > 0.5)

    def frame(self, part: Silhouette) -> np.ndarray:
        return part.frame(part.angle_to(self.template, self.radius), self.window)

    def size(self, width: float, height: float) -> tuple[float, float]:
        """That of the window, in the pixels of a picture of this size."""
        across, down = (self.window[2:] - self.window[:2]) * (max(width, height) / SKETCH)
        return float(across), float(down)


def _rotation(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])

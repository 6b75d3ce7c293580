"""Dividing an image's patches into sets that can be drawn without hiding each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from llmm_core.features.feature_type import FeatureType

LATTICES = ("dense", "tiles")


class LayerKey(NamedTuple):
    """Names the same layer in any image."""

    feature: int
    size: int | None


@dataclass(frozen=True, eq=False)
class PatchLayer:
    """The patches of one feature type or, where they cover the picture, of one of its sizes."""

    feature: int
    #: Indices into all the image's patches.
    rows: np.ndarray = field(repr=False)
    #: Of a lattice: the patches' side, and the distances between them across and down.
    size: int | None = None
    pitch: tuple[float, float] | None = None

    @property
    def key(self) -> LayerKey:
        return LayerKey(self.feature, self.size)


def split_layers(
    features: Sequence[FeatureType], owners: np.ndarray, places: np.ndarray
) -> list[PatchLayer]:
    """For (patches, 4) `places` and the (patches,) index of each one's feature type."""
    layers = []
    for index, feature in enumerate(features):
        own = np.flatnonzero(owners == index)
        if len(feature.points) > 1 or feature.points[0].kind not in LATTICES or not len(own):
            layers.append(PatchLayer(index, own))
            continue
        for size in np.unique(places[own, 2]).tolist():
            rows = own[places[own, 2] == size]
            pitch = _pitch(places[rows, 0], size), _pitch(places[rows, 1], size)
            layers.append(PatchLayer(index, rows, round(size), pitch))
    return layers


def _pitch(centres: np.ndarray, size: float) -> float:
    return float(np.diff(np.unique(centres)).min(initial=size))


def patch_at(places: np.ndarray, rows: np.ndarray, x: float, y: float, slack: float) -> int | None:
    """Of `rows`, the nearest patch whose square, grown by `slack`, holds the point."""
    offsets = np.abs(places[rows, :2] - (x, y))
    inside = np.flatnonzero(offsets.max(1, initial=0) <= places[rows, 2] / 2 + slack)
    return int(rows[inside[np.hypot(*offsets[inside].T).argmin()]]) if len(inside) else None


def patches_within(places: np.ndarray, x: float, y: float, radius: float) -> np.ndarray:
    """The indices of the patches whose centres lie in a circle."""
    return np.flatnonzero(np.hypot(places[:, 0] - x, places[:, 1] - y) <= radius)

"""One kind of local feature (section 3.7): where patches are cut and how they are described."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from llmm_core.features.descriptors import Descriptor, Patches
from llmm_core.features.detectors import Detector, WaveletPoints
from llmm_core.features.picture import Picture
from llmm_core.options import Options, option

_MOST_REMEMBERED_PIXELS = 2**18


class FeatureType(Options):
    """One kind of patch: where it is cut, how large it is, and how it is described."""

    points: tuple[Detector, ...] = option(
        (WaveletPoints(),),
        "How the points are chosen at which patches are cut. If there are several point detectors, "
        "the points of all are used.",
        common=True,
        min_length=1,
        max_length=8,
    )
    sizes: tuple[Annotated[int, Field(ge=1, le=512)], ...] = option(
        (11,),
        "The width and height of a patch in the scaled image. With several sizes, one patch of "
        "each size is cut at every point.",
        title="Patch size",
        unit="px",
        common=True,
        min_length=1,
        max_length=8,
    )
    descriptor: Descriptor = option(Patches(), "How a patch is described by numbers.", common=True)
    dimensions: int | None = option(
        40,
        "Principal component analysis (PCA) shortens the description of each patch to this many "
        "numbers. If it is not set, no PCA is used.",
        title="PCA dimensions",
        ge=1,
        le=1024,
    )
    whiten: bool = option(
        False, "Scale the principal components so that all have the same variance."
    )

    @property
    def side(self) -> int:
        """The middle size: patches of other sizes are rescaled to it."""
        return sorted(self.sizes)[(len(self.sizes) - 1) // 2]

    @property
    def length(self) -> int:
        """The number of values a patch, before PCA."""
        return self.descriptor.length(self.side)

    def searches(self) -> list[tuple[Detector, int]]:
        """Each detector with each side that it looks for."""
        return [
            (detector, side)
            for detector in self.points
            for side in ((self.side,) if detector.finds_sizes else self.sizes)
        ]

    def locate(self, picture: Picture) -> np.ndarray:
        """(patches, 4) places. Detectors and sizes take turns, so the strongest come first."""
        if not self.descriptor.applies_to(picture):
            return np.empty((0, 4), np.float32)
        pixels = picture.width * picture.height
        if pixels <= _MOST_REMEMBERED_PIXELS and all(each.ignores_pixels for each in self.points):
            return _places_by_size(self, picture.width, picture.height).copy()
        return _places(self, picture)

    def describe(self, picture: Picture, places: np.ndarray) -> np.ndarray:
        """(patches, length) stored values: multiply by `descriptor.unit` for the true ones."""
        return self.descriptor.describe(picture, places, self.side)


def _places(feature: FeatureType, picture: Picture) -> np.ndarray:
    """The first of each search, then the second of each, and so on."""
    found = [detector.find(picture, side) for detector, side in feature.searches()]
    if len(found) == 1:
        return found[0]
    ranks = np.concatenate([np.arange(len(each)) for each in found])
    return np.concatenate(found).take(np.argsort(ranks, kind="stable"), 0)


@lru_cache(512)
def _places_by_size(feature: FeatureType, width: int, height: int) -> np.ndarray:
    return _places(feature, Picture(np.zeros((height, width), np.uint8)))

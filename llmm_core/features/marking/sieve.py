"""Keeping from a model what the user's marks say is not the reason.

Dropping the patches there would not be enough: a network's tokens see the whole picture. So the
pixels are covered before the patches are described, and nothing of them can reach the model.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import cv2
import numpy as np

from llmm_core.data.marks.marks import Brush, Marks, covered_shares, stretched
from llmm_core.features.describing import Described, describing
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.marking.spotter import Spotter, cells_of
from llmm_core.features.picture import Picture
from llmm_core.progress import Work

_GREY = 128
#: Scaling has mixed a place into the pixels around it.
_FRINGE = np.ones((5, 5), np.uint8)
#: The rim of a thing fills too little of its cells to be found.
_NEIGHBOURS = np.ones((3, 3), np.uint8)

#: Describes one picture with a (height, width) mask of it covered, or with nothing covered.
Describer: TypeAlias = Callable[[np.ndarray | None], Work[Sequence[Described]]]


@dataclass(frozen=True, eq=False)
class Sieve:
    #: Painted at the same place in all images.
    shared: Marks | None = None
    #: They find what looks like the things that single images have under each brush.
    ignored: Spotter | None = None
    wanted: Spotter | None = None
    #: By content key, the sieves of the training images that have marks of their own. Not saved.
    own: Mapping[str, "Sieve"] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.shared or self.ignored or self.wanted or self.own)

    def sifting(self, describe: Describer, width: int, height: int) -> Work[tuple[Described, ...]]:
        """The patches of a picture of this size that a model may see."""
        if not self:
            return tuple((yield from describe(None)))
        return (yield from self._sifting(describe, width, height))[0]

    def left_out(self, picture: Picture, features: Sequence[FeatureType]) -> Work[np.ndarray]:
        """(height, width): the places of a picture that `sifting` keeps from a model."""
        size = picture.width, picture.height
        sifting = self._sifting(lambda cover: describing(covered(picture, cover), features), *size)
        return (yield from sifting)[1]

    def _sifting(
        self, describe: Describer, width: int, height: int
    ) -> Work[tuple[tuple[Described, ...], np.ndarray]]:
        ignored, outside = np.zeros((2, height, width), bool)
        if self.shared:
            ignored = self.shared.mask(Brush.IGNORE, width, height)
            if Brush.LOOK in self.shared.brushes:
                outside = ~self.shared.mask(Brush.LOOK, width, height)
        described = yield from _without(describe, ignored, outside)
        if self.ignored and (holes := self.holes(described, width, height)).any():
            ignored = ignored | holes
            described = yield from _without(describe, ignored, outside)
        if self.wanted:
            wanted = self.wanted.find(described)
            described = [own.subset(wanted.flat[cells_of(own)] | _whole(own)) for own in described]
            outside = outside | stretched(~wanted, width, height)
        return tuple(described), ignored | outside

    def holes(self, described: Sequence[Described], columns: int, rows: int) -> np.ndarray:
        """(rows, columns): where a picture has things like the ignored ones."""
        assert self.ignored
        return stretched(_grown(self.ignored.find(described), _NEIGHBOURS), columns, rows)


NO_SIEVE = Sieve()


def covered(picture: Picture, mask: np.ndarray | None) -> Picture:
    if mask is None:
        return picture
    pixels = picture.pixels.copy()
    pixels[mask] = _GREY
    return Picture(pixels, picture.original_size, picture.tiles)


def _without(
    describe: Describer, ignored: np.ndarray, outside: np.ndarray
) -> Work[Sequence[Described]]:
    """A patch goes if it touches what is `ignored`, or if most of it lies `outside`."""
    if not (hidden := ignored | outside).any():
        return (yield from describe(None))
    kept = []
    for own in (yield from describe(_grown(hidden, _FRINGE))):
        clear = covered_shares(ignored, own.places) == 0
        clear &= covered_shares(outside, own.places) <= 0.5
        kept.append(own.subset(clear | _whole(own)))
    return kept


def _whole(described: Described) -> np.ndarray:
    """(patches,): those that are the whole picture, and so belong to no place."""
    return described.places[:, 2] >= max(described.width, described.height)


def _grown(mask: np.ndarray, by: np.ndarray) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), by) > 0

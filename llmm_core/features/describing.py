"""From a picture to its patches. A large one is described tile by tile.

However large it is, about `MOST_PATCHES` of each feature type are kept: an even sample, which
tells what the picture is like on the whole, and those that may be a small sign.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import Picture
from llmm_core.features.tiling import Rectangle, Tile
from llmm_core.progress import Work, finish

MOST_PATCHES = 2**16
#: Beside a tile's even sample, this share as many patches are kept for being unlike the others.
_UNUSUAL_SHARE = 1 / 4
_COMPARED_PATCHES = 48


class Described(NamedTuple):
    """The patches of one feature type in one picture of `width` by `height`."""

    #: (patches, length): see `FeatureType.describe`.
    values: np.ndarray
    #: (patches, 4): x, y, size and angle.
    places: np.ndarray
    width: int
    height: int
    #: Where the object is, if a model has looked for it. All patches then lie inside.
    box: Rectangle | None = None

    def subset(self, rows: np.ndarray | slice) -> "Described":
        return self._replace(values=self.values[rows], places=self.places[rows])


#: Gives the rows of a tile's patches that a model cannot do without.
Favour: TypeAlias = Callable[[Described], np.ndarray]


def describe(picture: Picture, feature: FeatureType) -> Described:
    if not picture.is_whole:
        return finish(describing(picture, [feature]))[0]
    places = feature.locate(picture)
    return Described(feature.describe(picture, places), places, picture.width, picture.height)


def describing(
    picture: Picture, features: Sequence[FeatureType], favours: Mapping[int, Favour] | None = None
) -> Work[tuple[Described, ...]]:
    """One entry for each feature type. The `favours` go by its index."""
    if picture.is_whole:
        return tuple(describe(picture, feature) for feature in features)
    size = picture.width, picture.height

    def of_tile(cut: Picture, tile: Tile) -> list[Described]:
        kept = []
        for index, feature in enumerate(features):
            places = _own_places(cut, tile, feature)
            own = Described(feature.describe(cut, places), tile.placed(places), *size)
            sample = _even_sample(picture, tile, len(places))
            if len(sample) < len(places):
                favoured = favours[index](own) if favours and index in favours else sample[:0]
                unusual = _unusual(own.values, math.ceil(_UNUSUAL_SHARE * len(sample)))
                own = own.subset(np.unique(np.concatenate([sample, unusual, favoured])))
            kept.append(own)
        return kept

    by_tile = yield from picture.through_tiles(of_tile)
    return tuple(
        Described(
            np.concatenate([each.values for each in own]),
            np.concatenate([each.places for each in own]),
            *size,
        )
        for own in zip(*by_tile, strict=True)
    )


def locating(picture: Picture, feature: FeatureType) -> Work[np.ndarray]:
    """(patches, 4): the places alone. Of a large picture, those of the even sample."""
    if picture.is_whole:
        return feature.locate(picture)

    def of_tile(cut: Picture, tile: Tile) -> np.ndarray:
        places = _own_places(cut, tile, feature)
        return tile.placed(places[_even_sample(picture, tile, len(places))])

    return np.concatenate((yield from picture.through_tiles(of_tile)))


def describe_one(picture: Picture, feature: FeatureType, place: np.ndarray) -> Described:
    """The patch at a (4,) `place`, as its tile sees it."""
    places = place[None]
    tile = next((each for each in picture.tiles if each.own.holds(places)[0]), picture.tiles[0])
    within = places - tile.placed(np.zeros_like(places))
    values = feature.describe(picture.cut(tile), within)
    return Described(values, places, picture.width, picture.height)


def _own_places(cut: Picture, tile: Tile, feature: FeatureType) -> np.ndarray:
    places = feature.locate(cut)
    return places[tile.inner.holds(places)]


def _even_sample(picture: Picture, tile: Tile, patches: int) -> np.ndarray:
    """Sorted rows of a tile's patches: its share of the most that a picture may have."""
    share = math.ceil(MOST_PATCHES * tile.own.area / picture.region.area)
    return np.sort(np.random.default_rng(tile.own).permutation(patches)[:share])


def _unusual(values: np.ndarray, count: int) -> np.ndarray:
    """The rows that lie farthest from the second nearest of a few, as one may be the row itself."""
    centred = values - values.mean(0, dtype=np.float32)
    squares = np.einsum("ld,ld->l", centred, centred)
    few = np.linspace(0, len(values) - 1, _COMPARED_PATCHES).astype(np.intp)
    gaps = squares + np.partition(squares[few] - 2 * centred @ centred[few].T, 1, 1)[:, 1]
    return np.argsort(-gaps, kind="stable")[:count]

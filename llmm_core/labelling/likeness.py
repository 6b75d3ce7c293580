"""What looks alike, before there is any label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmm_core.features.describing import Described
from llmm_core.labelling.pile import Pile
from llmm_core.progress import Work, collect

#: So many images are searched patch by patch.
_SEARCHED = 1000
#: One small patch is like something in every image, so its neighbours are sought with it.
_SOUGHT_SHARE, _SOUGHT_RANGE = 1 / 64, (4, 48)
#: Along each side of an image that is searched.
_CELLS = 8


class Matches(NamedTuple):
    #: All rows, the most alike first.
    rows: np.ndarray
    #: (first rows, 2): where the patch was found, in shares of the width and the height.
    spots: np.ndarray


def groups(pile: Pile) -> list[np.ndarray]:
    """All rows, in groups. A group begins with its most typical image, and is like the next."""
    return pile.grouping.members


def like_images(pile: Pile, rows: Sequence[int]) -> np.ndarray:
    """All rows, with those most like the images at `rows` first."""
    return _nearest_first(pile, pile.points[list(rows)].mean(0))


def like_patch(pile: Pile, row: int, x: float, y: float) -> Work[Matches]:
    """The images with a patch like the one at (x, y), in shares of the width and the height."""
    pooling = pile.pooling
    region = [own.subset(_around(own, x, y)) for own in pile.patches(row)]
    sought = pooling.appearance(region)

    def match(image: list[Described]) -> tuple[float, float, float]:
        """The cell whose patches are most like some of the sought ones: how much, and where."""
        triples = zip(image, pooling.appearance(image), sought, strict=True)
        cells = sum(_cell_means(own, (x @ s.T).max(1, initial=0)) for own, x, s in triples)
        down, across = divmod(int(np.argmax(cells)), _CELLS)
        return np.max(cells), (across + 0.5) / _CELLS, (down + 0.5) / _CELLS

    rows = _nearest_first(pile, pile.space.points(pooling.vector(region)))
    rows = np.append(row, rows[rows != row])
    searched = [pile.samples[at] for at in rows[:_SEARCHED]]
    stream = pooling.extractor.stream(searched, match)
    found = np.array((yield from collect("Searching", stream, len(searched))))
    found[0] = np.inf, x, y
    order = np.argsort(-found[:, 0], kind="stable")
    return Matches(np.concatenate([rows[order], rows[_SEARCHED:]]), found[order, 1:])


def _nearest_first(pile: Pile, point: np.ndarray) -> np.ndarray:
    return np.argsort(-(pile.points @ point), kind="stable")


def _centres(patches: Described) -> np.ndarray:
    return (patches.places[:, :2] + 0.5) / [patches.width, patches.height]


def _around(patches: Described, x: float, y: float) -> np.ndarray:
    count = np.clip(round(_SOUGHT_SHARE * len(patches.places)), *_SOUGHT_RANGE)
    return np.argsort(np.square(_centres(patches) - [x, y]).sum(1), kind="stable")[:count]


def _cell_means(patches: Described, values: np.ndarray) -> np.ndarray:
    across, down = (_CELLS * _centres(patches)).astype(int).clip(0, _CELLS - 1).T
    cell = down * _CELLS + across
    return np.bincount(cell, values, _CELLS**2) / np.bincount(cell, minlength=_CELLS**2).clip(1)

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
_SOUGHT_SHARE, _MOST_SOUGHT = 1 / 64, 48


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
        """The mean likeness of the best match of each sought patch, and where they gather."""
        likeness = pooling.appearance(image) @ sought.T
        if not likeness.size:
            return -1, 0.5, 0.5
        return likeness.max(0).mean(), *_centres(image[0])[likeness.mean(1).argmax()]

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
    count = np.clip(round(_SOUGHT_SHARE * len(patches.places)), 1, _MOST_SOUGHT)
    return np.argsort(np.square(_centres(patches) - [x, y]).sum(1), kind="stable")[:count]

"""What looks alike, before there is any label."""

from typing import NamedTuple

import numpy as np

from llmm_core.labelling.pile import Pile
from llmm_core.labelling.pooling import unit_rows
from llmm_core.progress import Work, collect

_SEARCHED = 400


class Matches(NamedTuple):
    #: All rows, the most alike first.
    rows: np.ndarray
    #: (first rows, 2): where the patch was found, in shares of the width and the height.
    spots: np.ndarray


def groups(pile: Pile) -> list[np.ndarray]:
    """All rows, in groups. A group begins with its most typical image."""
    count = min(len(pile), 20)
    centres = pile.points[np.random.default_rng(0).permutation(len(pile))[:count]]
    for _ in range(15):
        nearest = (pile.points @ centres.T).argmax(1)
        centres = unit_rows(np.eye(count, dtype=np.float32)[nearest].T @ pile.points)
    members = [np.flatnonzero(nearest == at) for at in range(count)]
    pairs = zip(members, centres, strict=True)
    return [own[np.argsort(-pile.points[own] @ centre)] for own, centre in pairs if len(own)]


def like_images(pile: Pile, rows: list[int]) -> np.ndarray:
    """All rows, with those most like the images at `rows` first."""
    return np.argsort(-pile.points @ pile.points[rows].mean(0), kind="stable")


def like_patch(pile: Pile, row: int, x: float, y: float) -> Work[Matches]:
    """The images with a patch like the one at (x, y), in shares of the width and the height."""
    image = pile.patches(row)
    centres = image[0].places[:, :2] / [image[0].width, image[0].height]
    query = pile.pooling.appearance(image)[np.square(centres - [x, y]).sum(1).argmin()]

    def best(image: list) -> list[float]:
        likeness, own = pile.pooling.appearance(image) @ query, image[0]
        return [likeness.max(), *own.places[likeness.argmax(), :2] / [own.width, own.height]]

    rows = like_images(pile, [row])
    searched = [pile.samples[at] for at in rows[:_SEARCHED]]
    stream = pile.pooling.extractor.stream(searched, best)
    found = np.array((yield from collect("Searching", stream, len(searched))))
    order = np.argsort(-found[:, 0], kind="stable")
    return Matches(np.concatenate([rows[order], rows[_SEARCHED:]]), found[order, 1:])

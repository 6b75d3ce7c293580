"""A map of a pile: images that look alike lie close together."""

import numpy as np

from llmm_core.labelling.grouping import sample_rows
from llmm_core.labelling.pile import Pile
from llmm_core.progress import Progress, Work

#: t-SNE places so many images, and the others join those that are most like them.
_LANDMARKS = 800
_NEIGHBOURS = 6
_BLOCK = 2048
_STAGE = "Drawing the map"


def lay_out(pile: Pile) -> Work[np.ndarray]:
    """(rows, 2) places from 0 to 1."""
    yield Progress(_STAGE, 0, 0)
    rows = sample_rows(len(pile), _LANDMARKS)
    landmarks = pile.points[rows]
    anchors = _embedded(landmarks)
    anchors = (anchors - anchors.min(0)) / np.ptp(anchors, axis=0).clip(1e-9)
    places = np.empty((len(pile), 2))
    for start in range(0, len(pile) * (len(rows) < len(pile)), _BLOCK):
        block = slice(start, start + _BLOCK)
        places[block] = _among(anchors, pile.points[block] @ landmarks.T)
        yield Progress(_STAGE, start, len(pile))
    places[rows] = anchors
    return places


def _embedded(points: np.ndarray) -> np.ndarray:
    if len(points) <= _NEIGHBOURS or points.shape[1] < 3:
        return np.pad(points, ((0, 0), (0, 1)))[:, :2]
    from sklearn.manifold import TSNE

    perplexity = min(30, len(points) / 4)
    return TSNE(perplexity=perplexity, max_iter=400, angle=0.7, random_state=0).fit_transform(
        points
    )


def _among(anchors: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """Between the nearest landmarks. Those far from the first hardly count, so gaps stay empty."""
    nearest = np.argpartition(-likeness, _NEIGHBOURS)[:, :_NEIGHBOURS]
    first, around = anchors[likeness.argmax(1), None], anchors[nearest]
    weights = np.exp(10 * np.take_along_axis(likeness, nearest, 1))
    weights = weights / (1 + np.square((around - first) / 0.05).sum(-1)) ** 2
    return (weights[..., None] * around).sum(1) / weights.sum(1, keepdims=True)

"""Whether the border of the images alone gives the class away. Only thumbnails are looked at."""

import numpy as np

from llmm_core.data.audit.fingerprint import COLOUR_SIDE, SIDE, unpack
from llmm_core.data.audit.shortcuts import Guess, some_of_each_class
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.marks.marks import Brush, Marks
from llmm_core.threads import single_blas

_MOST_IMAGES = 600
#: Scenes and crops are often told by their borders fairly well, and rightly so.
_STRENGTH = 0.9
#: A border this near to the image's middle, compared with other images, shows the same thing.
_SAME_STUFF = 0.25
_RIDGE, _NOISE = 0.3, 0.02
_MIDDLE = np.s_[2:-2, 2:-2]
_FRAME = np.pad(np.zeros((COLOUR_SIDE - 2,) * 2, bool), 1, constant_values=True)
#: Cells of a grid of 8 by 8. Of places that tell equally well, the first is named.
_PLACES: dict[str, tuple] = {
    "top edge": np.s_[:1, :],
    "bottom edge": np.s_[-1:, :],
    "left edge": np.s_[:, :1],
    "right edge": np.s_[:, -1:],
    "top left corner": np.s_[:2, :2],
    "top right corner": np.s_[:2, -2:],
    "bottom left corner": np.s_[-2:, :2],
    "bottom right corner": np.s_[-2:, -2:],
    "background along the border": (_FRAME,),
}


@single_blas
def border_warnings(dataset: Dataset) -> list[str]:
    """For scanned images. Tags are passed over, as sky and grass do lie along the border."""
    if dataset.labelling == "tags":
        return []
    samples, answers = some_of_each_class(dataset, _MOST_IMAGES)
    if len(set(answers)) < 2:
        return []
    cells = _cells(samples)
    seen = cells * ~_hidden(dataset.shared_marks)[..., None]
    guesses = {name: _guess(seen[:, *place], answers) for name, place in _PLACES.items()}
    name = max(guesses, key=lambda each: guesses[each].accuracy)
    best, middle = guesses[name], _guess(cells[:, *_MIDDLE], answers)
    if not best.is_far_better(_STRENGTH) or best.accuracy < middle.accuracy - _NOISE:
        return []
    if _is_like_the_middle(cells, _PLACES[name]):
        return []
    advice = "If the model should not use it, paint over it with “ignore this”."
    return [f"{best.warning(f'The {name} of the images')} {advice}"]


def shows_textures(samples: list[Sample]) -> bool:
    """Whether the subject fills the scanned images, so that they have no background."""
    return _is_like_the_middle(_cells(samples), (_FRAME,))


def _cells(samples: list[Sample]) -> np.ndarray:
    """(images, 8, 8, 5): each cell's brightness, contrast both ways, redness and blueness."""
    greys, colours = unpack([sample.scanned.thumbnail for sample in samples])
    step = SIDE // COLOUR_SIDE
    blocks = greys.reshape(-1, COLOUR_SIDE, step, COLOUR_SIDE, step) / np.float32(255)
    contrasts = [np.abs(np.diff(blocks, axis=axis)).mean((2, 4)) ** 0.5 for axis in (2, 4)]
    hues = (colours - colours.mean(-1, keepdims=True))[..., ::2] / 255
    return np.concatenate([np.stack([blocks.mean((2, 4)), *contrasts], -1), hues], -1)


def _is_like_the_middle(cells: np.ndarray, place: tuple) -> bool:
    middles, there = (
        cells[:, *each].reshape(len(cells), -1, cells.shape[-1]).mean(1)
        for each in (_MIDDLE, place)
    )
    within = np.median(np.square(middles - there).sum(1))
    return bool(within < _SAME_STUFF * middles.var(0).sum())


def _hidden(marks: Marks | None) -> np.ndarray:
    """(8, 8): the cells that marks on all images keep from a model, at least in good part."""
    if marks is None:
        return np.zeros_like(_FRAME)
    ignored, wanted = (marks.shares(each, *_FRAME.shape) for each in (Brush.IGNORE, Brush.LOOK))
    return (ignored > 0.25) | (wanted < 0.5) & wanted.any()


def _guess(cells: np.ndarray, answers: np.ndarray) -> Guess:
    """Each image's class from its `cells`, by a ridge regression on all the other images.

    Leaving image n out divides its residual by 1 − h_n, with h the diagonal of the hat matrix.
    """
    x = cells.reshape(len(cells), -1)
    x = np.column_stack([(x - x.mean(0)) / (x.std(0) + _NOISE), np.full(len(x), 10)])
    sizes = np.bincount(answers)
    targets, weighted = np.eye(len(sizes))[answers], x.T * (sizes.mean() / sizes)[answers]
    solver = np.linalg.solve(weighted @ x + _RIDGE * x.shape[1] * np.eye(x.shape[1]), weighted)
    residuals = (targets - x @ (solver @ targets)) / (1 - (x * solver.T).sum(1, keepdims=True))
    right = (targets - residuals).argmax(1) == answers
    return Guess(float((np.bincount(answers, right) / sizes).mean()), sizes)

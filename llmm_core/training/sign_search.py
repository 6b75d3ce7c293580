"""Searching one feature type for a *sign*: a kind of patch that only one class's images have.

Nothing says where in an image it lies, and a mean over the patches would drown it. So the search
begins at the patches that are least like the other classes'. The one that recurs most clearly in
further images of the class is then refined, by Fisher's discriminant between each image's best
patches and the best of the other classes' images.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

#: A sign is found in an image that answers it with this many standard deviations.
CLEAR = 2.5
_BACKGROUND_PATCHES, _BACKGROUND_EXAMPLES, _SHRINKAGE = 2048, 256, 0.3
#: Of an image's patches, this share of the most unusual ones is compared, within these bounds.
_UNUSUAL_SHARE, _FEWEST_UNUSUAL, _MOST_UNUSUAL = 0.08, 16, 160
#: The images that put up candidates, and those of the class and of the others that judge them.
_PROPOSING, _OWN_JUDGES, _OTHER_JUDGES = 8, 16, 32
_ROUNDS, _OWN_BEST, _OTHERS_BEST = 2, 2, 4
#: One image must not decide by an answer of more standard deviations than this.
_MOST_ANSWER = 6
_ENOUGH_TO_SPARE = 18


class Sign(NamedTuple):
    """w·x + α counts the standard deviations by which x beats the others' usual best patch."""

    weights: np.ndarray
    alpha: float

    def answers(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """(images,): the score of each one's best patch."""
        return np.array([(vectors @ self.weights).max() for vectors in images]) + self.alpha


class SignSearch:
    """Against the (patches, D) vectors of at least two images of other classes. None is empty."""

    def __init__(self, others: Sequence[np.ndarray], random: np.random.Generator) -> None:
        # Signs are measured on images that they were not fitted against, if there are enough.
        fitted = len(others) * 2 // 3 if len(others) >= _ENOUGH_TO_SPARE else None
        others, self._spared = others[:fitted], others[fitted:]
        self._others, each = others, -(-_BACKGROUND_PATCHES // len(others))
        patches = np.concatenate([x[random.integers(len(x), size=each)] for x in others])
        self._mean, scatter = patches.mean(0), _scatter(patches)
        floor = _SHRINKAGE * scatter.diagonal().mean() + np.float32(1e-9)
        self._covariance = scatter + floor * np.eye(len(scatter), dtype=np.float32)
        self._whitening = np.linalg.inv(np.linalg.cholesky(self._covariance)).T
        rows = random.permutation(len(patches))[:_BACKGROUND_EXAMPLES]
        self._examples, self._origins = (patches[rows] - self._mean) @ self._whitening, rows // each
        self._unusual_others = [self._unusual(x, at) for at, x in enumerate(others[:_OTHER_JUDGES])]

    def find(self, own: Sequence[np.ndarray]) -> Sign:
        """The clearest sign of these images, which need not be in all of them."""
        unusual = [self._unusual(vectors) for vectors in own[:_OWN_JUDGES]]
        proposed = unusual[:_PROPOSING]
        candidates = np.concatenate(proposed)
        answers, usual = (
            np.array([(each @ candidates.T).max(0) for each in images])
            for images in (unusual, self._unusual_others)
        )
        answers = (answers - usual.mean(0)) / (usual.std(0) + 1e-3)
        # Every patch is found in its own image.
        origins = np.repeat(np.arange(len(proposed)), [len(each) for each in proposed])
        answers[origins, np.arange(len(origins))] = _MOST_ANSWER
        best = int(answers.clip(0, _MOST_ANSWER).sum(0).argmax())
        matches = [each[(each @ candidates[best]).argmax()] for each in unusual]
        start = self._whitening @ np.array(matches)[_showing(answers[:, best])].mean(0)
        return self.refined(self._standardised(start), own)

    def merit(self, signs: Sequence[Sign], own: Sequence[np.ndarray]) -> float:
        """By how much the best of `signs` answers more in the `own` images than in the others."""
        here, there = (
            np.max([sign.answers(images) for sign in signs], 0).clip(0, _MOST_ANSWER).mean()
            for images in (own, self._spared)
        )
        return float(here - there)

    def _unusual(self, vectors: np.ndarray, other: int = -1) -> np.ndarray:
        """The whitened directions of the patches that lie farthest from any background example."""
        white, examples = (vectors - self._mean) @ self._whitening, self._examples
        squares = np.einsum("ld,ld->l", white, white)
        offsets = np.where(self._origins == other, 1e9, np.square(examples).sum(1)).astype("f4")
        gaps = squares + (offsets[:, None] - 2 * examples @ white.T).min(0)
        count = min(max(round(_UNUSUAL_SHARE * len(white)), _FEWEST_UNUSUAL), _MOST_UNUSUAL)
        rows = _highest(gaps, count)
        return white[rows] / np.sqrt(squares[rows, None] + np.float32(1e-9))

    def refined(self, sign: Sign, own: Sequence[np.ndarray]) -> Sign:
        """w = Σ⁻¹ (μ₊ − μ₋), with μ₋ and Σ half of the background, half of its best patches."""
        hard = []
        for _ in range(_ROUNDS):
            showing = np.flatnonzero(_showing(sign.answers(own))).tolist()
            found = np.concatenate([_best(own[at], sign, _OWN_BEST) for at in showing])
            hard += [_best(vectors, sign, _OTHERS_BEST) for vectors in self._others]
            against = np.concatenate(hard)
            gap = found.mean(0) - (self._mean + against.mean(0)) / 2
            sign = self._standardised(np.linalg.solve(self._covariance + _scatter(against), gap))
        return sign

    def _standardised(self, weights: np.ndarray) -> Sign:
        usual = Sign(weights, 0).answers(self._spared)
        # The others may all have the very same best patch.
        spread = max(float(usual.std()), 0.1 * float(weights @ self._covariance @ weights) ** 0.5)
        spread = spread or 1.0
        return Sign(weights / np.float32(spread), -float(usual.mean()) / spread)


def _showing(answers: np.ndarray) -> np.ndarray:
    """(images,): where a sign is clear, and at least the better third."""
    return answers >= min(CLEAR, np.quantile(answers, 2 / 3, method="lower"))


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]


def _best(vectors: np.ndarray, sign: Sign, count: int) -> np.ndarray:
    return vectors[_highest(vectors @ sign.weights, count)]


def _scatter(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(0)
    return centred.T @ centred / np.float32(len(vectors))

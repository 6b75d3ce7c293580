"""The log-linear mixture of one feature type (sections 3.3 to 3.7).

Density i of class c scores a patch x at position u as

    g_ci = α_ci + λ_ci·x + xᵀΛ_ci x + β_ci·u

and the class's score is Σ_l max_i g (3.23) or Σ_l log Σ_i exp g (3.20). All orders are the same
product with a longer vector f(x): see `kernels.expand`.

A mixture may also have a silent density, which scores 0. A patch then has the score
s = max(0, max_i g), and the L patches are pooled by a power mean, as L · (Σ_l s^p / L)^(1/p).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models import kernels, silent_kernels
from llmm_core.models.corpus import Corpus
from llmm_core.models.part import PatchScores
from llmm_core.models.settings import Order
from llmm_core.threads import map_threads

T = TypeVar("T")

_ORDERS = {"first": kernels.FIRST, "diagonal": kernels.DIAGONAL, "full": kernels.FULL}
#: A smaller chunk would be over before another thread has woken up.
_PRODUCTS_A_CHUNK = 25_000_000
_USUAL_CHUNKS = 16
_MOST_CONVERTED = 32_768
#: Pooling holds a score for each patch and class. So many are held at a time.
_MOST_POOLED = 4_000_000
_NOTHING = np.empty((0, 0), np.float32)


def expanded_length(order: Order, dimensions: int, squared: int) -> int:
    """The length of f(x), when `squared` of the `dimensions` have second-order terms."""
    return (
        dimensions + {"first": 0, "diagonal": squared, "full": squared * (squared + 1) // 2}[order]
    )


class Totals(NamedTuple):
    """(images, classes) sums over patches, and the (classes, patches) alignment if asked for."""

    hard: np.ndarray
    soft: np.ndarray
    alignment: np.ndarray
    #: Of a silent mixture, (classes, patches): each patch's s, and the slope of the pool by it.
    spoken: np.ndarray = _NOTHING
    slopes: np.ndarray = _NOTHING


@dataclass(frozen=True, eq=False)
class Mixture:
    """A part of a model. Classes with fewer than I densities are padded with zeros."""

    feature: int
    #: (C, I, F): λ, β and the packed Λ.
    weights: np.ndarray
    #: (C, I), of the same float type.
    alphas: np.ndarray
    #: (C,) int64: how many densities each class has.
    live: np.ndarray
    #: (C, I, 2): a stretch of [0, 1] that a split divides among the children, for colouring.
    lineage: np.ndarray
    order: Order = "first"
    #: Whether scores sum over the densities (3.20) or take the best (3.23).
    soft: bool = False
    #: Scores are `gain` times the mean over the patches or, with none, their sum.
    gain: float | None = None
    #: Whether a patch may go to a density that scores 0. Only without `soft`.
    silent: bool = False
    #: The exponent p of a silent mixture's pooling.
    power: float = 1.0

    @classmethod
    def zeros(cls, feature: int, classes: int, densities: int, bags: Bags) -> "Mixture":
        edges = np.linspace(0, 1, densities + 1)
        return cls(
            feature,
            np.zeros((classes, densities, bags.dimensions), np.float32),
            np.zeros((classes, densities), np.float32),
            np.full(classes, densities),
            np.tile(np.stack([edges[:-1], edges[1:]], 1), (classes, 1, 1)),
        )

    def raised(self, order: Order, bags: Bags) -> "Mixture":
        """The same scores at a higher `order`: the new entries of Λ are 0."""
        missing = expanded_length(order, bags.dimensions, _squared(bags)) - self.weights.shape[2]
        if missing <= 0:
            return self
        zeros = np.zeros((*self.alphas.shape, missing), self.weights.dtype)
        return replace(self, weights=np.concatenate([self.weights, zeros], 2), order=order)

    def pooled_by(self, power: float | None) -> "Mixture":
        """With a silent density and this `power` or, with none, without either."""
        return replace(self, silent=power is not None, power=power or 1.0)

    def parameters(self) -> np.ndarray:
        return np.concatenate([self.weights, self.alphas], None, dtype=np.float64)

    @property
    def size(self) -> int:
        return self.weights.size + self.alphas.size

    def with_parameters(self, flat: np.ndarray) -> "Mixture":
        flat = flat.astype(self.weights.dtype)
        weights, alphas = flat[: self.weights.size], flat[self.weights.size :]
        return replace(
            self,
            weights=weights.reshape(self.weights.shape),
            alphas=alphas.reshape(self.alphas.shape),
        )

    def scores(self, corpus: Corpus) -> np.ndarray:
        bags = corpus.bags[self.feature]
        blocks = int(bags.offsets[-1]) * len(self.alphas) // _MOST_POOLED if self.silent else 0
        if blocks > 1:
            images = np.array_split(np.arange(len(bags)), min(blocks, len(bags)))
            return np.concatenate([self._pooled(bags.subset(own)).hard for own in images])
        totals = self.totals(bags, soft=self.soft)
        return totals.soft if self.soft else totals.hard

    def patch_scores(self, bags: Bags) -> PatchScores:
        if self.silent:
            totals = self._pooled(bags)
            scores, alignment = totals.slopes * totals.spoken, totals.alignment
        else:
            scores, alignment = self._each_patch(bags)
        return PatchScores(scores.T * np.repeat(self._factors(bags), bags.counts, 0), alignment.T)

    def density_scores(self, vectors: np.ndarray, position_columns: int = 0) -> np.ndarray:
        """(patches, C, I): g for (patches, D) `vectors`, and NaN for the padding."""
        scratch = np.empty((len(vectors), self.weights.shape[2]), vectors.dtype)
        squared = vectors.shape[1] - position_columns
        features = kernels.expand(vectors, _ORDERS[self.order], squared, scratch)
        scores = (features @ self._matrix.T).reshape(-1, *self.alphas.shape) + self.alphas
        return np.where(np.arange(self.alphas.shape[1]) < self.live[:, None], scores, np.nan)

    def totals(self, bags: Bags, *, soft: bool = False, align: bool = False) -> Totals:
        if self.silent:
            return self._pooled(bags)
        alignment = np.zeros((len(self.alphas), bags.offsets[-1] if align else 0), np.uint16)
        if self._linear:
            hard = summed = np.einsum(
                "nd,cd->nc", bags.sums, np.hstack([self._matrix, self.alphas])
            )
        else:
            unwanted = np.empty((0, 0), self.weights.dtype)
            hard, summed = self._forward(bags, soft, alignment, unwanted)
        factors = self._factors(bags)
        return Totals(hard * factors, summed * factors, alignment)

    def aligned_totals(self, bags: Bags, alignment: np.ndarray) -> np.ndarray:
        """(images, classes) sums over patches, at an alignment that is held fixed."""
        totals = np.zeros((len(bags), len(self.alphas)))

        def run(values: np.ndarray, spans: np.ndarray, images: slice) -> None:
            kernels.aligned_totals(
                values, spans, bags.offsets[images], self._matrix, self.alphas,
                _ORDERS[self.order], _squared(bags), alignment, totals[images],
            )  # fmt: skip

        self._in_chunks(bags, run)
        return totals * self._factors(bags)

    def gradient(
        self,
        bags: Bags,
        score_gradient: np.ndarray,
        alignment: np.ndarray | None,
        slopes: np.ndarray = _NOTHING,
    ) -> np.ndarray:
        """∂/∂parameters of Σ score_gradient · totals: hard at `alignment` or, with none, soft.

        A silent mixture needs the `slopes` of its totals too.
        """
        score_gradient = score_gradient * self._factors(bags)
        if self._linear:
            both = np.einsum("nc,nd->cd", score_gradient, bags.sums)
            return np.concatenate([both[:, :-1], both[:, -1]], None)
        return self.patch_gradient(bags, score_gradient, alignment, slopes)

    def patch_gradient(
        self, bags: Bags, factors: np.ndarray, alignment: np.ndarray | None, slopes: np.ndarray
    ) -> np.ndarray:
        """∂/∂parameters of Σ factors[n, c] · slopes[c, l] · g_cl. Empty `slopes` count as 1."""
        narrow = np.empty(factors.shape, self.weights.dtype)
        largest = kernels.normalise_score_gradient(factors, narrow)
        if largest == 0:
            return np.zeros(self.size)
        order, squared = _ORDERS[self.order], _squared(bags)
        slopes = slopes.astype(narrow.dtype, copy=False)

        def run(values: np.ndarray, spans: np.ndarray, images: slice) -> np.ndarray:
            flat, weights, alphas = self._zero_gradient()
            if alignment is None:
                kernels.soft_gradient(
                    values, spans, self._matrix, self.alphas, self.live,
                    order, squared, narrow[images], weights, alphas,
                )  # fmt: skip
            else:
                kernels.hard_gradient(
                    values, spans, bags.offsets[images], order, squared,
                    alignment, narrow[images], slopes, weights, alphas,
                )  # fmt: skip
            return flat

        return np.multiply(_added(self._in_chunks(bags, run)), largest, dtype=np.float64)

    def target_likelihood(
        self, bags: Bags, targets: np.ndarray, factors: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The value and the gradient of `silent_kernels.target_likelihood`."""
        factors = factors.astype(self.weights.dtype)

        def run(values: np.ndarray, spans: np.ndarray, images: slice) -> tuple[float, np.ndarray]:
            flat, weights, alphas = self._zero_gradient()
            value = silent_kernels.target_likelihood(
                values, spans, bags.offsets[images], self._matrix, self.alphas, self.live,
                _ORDERS[self.order], _squared(bags), targets, factors[images], weights, alphas,
            )  # fmt: skip
            return value, flat

        chunks = self._in_chunks(bags, run)
        return sum(value for value, _ in chunks), _added([flat for _, flat in chunks])

    @property
    def _linear(self) -> bool:
        """One density of the first order needs no more of an image than the sum of its patches."""
        return self.order == "first" and self.alphas.shape[1] == 1 and not self.silent

    @property
    def _matrix(self) -> np.ndarray:
        return self.weights.reshape(-1, self.weights.shape[2])

    def _factors(self, bags: Bags) -> np.ndarray:
        """(images, 1): what one patch counts for."""
        if self.gain is None:
            return np.full((len(bags), 1), 1 / bags.share)
        return self.gain / np.maximum(bags.counts, 1)[:, None]

    def _zero_gradient(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A flat array, and its views as the kernels' `weights` and `alphas`."""
        flat = np.zeros(self.size, self.weights.dtype)
        weights, alphas = flat[: self.weights.size], flat[self.weights.size :]
        return flat, weights.reshape(self._matrix.shape), alphas.reshape(self.alphas.shape)

    def _each_patch(self, bags: Bags) -> tuple[np.ndarray, np.ndarray]:
        """The (classes, patches) scores before any pooling, and the alignment."""
        shape = len(self.alphas), int(bags.offsets[-1])
        scores, alignment = np.empty(shape, self.weights.dtype), np.empty(shape, np.uint16)
        self._forward(bags, self.soft, alignment, scores)
        return scores, alignment

    def _pooled(self, bags: Bags) -> Totals:
        spoken, alignment = self._each_patch(bags)
        totals, slopes = np.empty((len(bags), len(spoken))), np.empty_like(spoken)
        silent_kernels.pool(spoken, bags.offsets, float(self.power), totals, slopes)
        totals *= self._factors(bags)
        return Totals(totals, totals, alignment, spoken, slopes)

    def _forward(
        self, bags: Bags, soft: bool, alignment: np.ndarray, patch_scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        hard, summed = np.zeros((2, len(bags), len(self.alphas)))

        def run(values: np.ndarray, spans: np.ndarray, images: slice) -> None:
            kernels.forward(
                values, spans, bags.offsets[images], self._matrix, self.alphas, self.live,
                _ORDERS[self.order], _squared(bags), soft,
                hard[images], summed[images], alignment, patch_scores,
            )  # fmt: skip

        self._in_chunks(bags, run)
        return hard, summed

    def _in_chunks(self, bags: Bags, run: Callable[[np.ndarray, np.ndarray, slice], T]) -> list[T]:
        """Run a kernel on all cores. The chunks depend on the data alone, and so do their sums."""
        patches = int(bags.offsets[-1])
        chunks = min(_USUAL_CHUNKS, patches * self.weights.size // _PRODUCTS_A_CHUNK // 2 * 2)
        if bags.values.dtype.kind != "f":
            chunks = max(chunks, patches // _MOST_CONVERTED)
        size = max(1, -(-len(bags) // max(1, chunks)))

        def run_chunk(start: int) -> T:
            images = slice(start, start + size)
            if bags.values.dtype.kind == "f":
                return run(bags.values, bags.spans[images], images)
            floats = bags.subset(images).floats()
            return run(floats.values, floats.spans, images)

        starts = range(0, len(bags), size)
        return map_threads(run_chunk, starts)


def _added(chunks: list[np.ndarray]) -> np.ndarray:
    """The sum, in the place of the first."""
    total, *others = chunks
    for each in others:
        total += each
    return total


def _squared(bags: Bags) -> int:
    """Positions stay linear at every order (3.29)."""
    return bags.dimensions - bags.position_columns

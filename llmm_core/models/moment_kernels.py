"""The sums that EM and Fisher vectors need: Σ_l q and Σ_l q · (x, x²) for each density.

The shapes are those of `kernels`.
"""

import numpy as np

from llmm_core.compiled import kernel
from llmm_core.compiled.products import workspace
from llmm_core.compiled.simd import add_row
from llmm_core.models.kernels import BLOCK, DIAGONAL, expand, maximum, product, soft_gradient


@kernel
def soft_moments(
    vectors: np.ndarray, weights: np.ndarray, alphas: np.ndarray, live: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(C, I) and (C, I, 2·D), where q is each class's posterior under (C, I, 2·D) `weights`.

    These sums are the gradient of the classes' scores.
    """
    counts, sums = np.zeros_like(alphas), np.zeros_like(weights)
    spans, ones = np.array([[0, len(vectors)]]), np.ones((1, len(alphas)), alphas.dtype)
    rows = alphas.size, weights.shape[2]
    soft_gradient(
        vectors, spans, weights.reshape(rows), alphas, live,
        DIAGONAL, vectors.shape[1], ones, sums.reshape(rows), counts,
    )  # fmt: skip
    return counts, sums


@kernel
def hard_moments(
    values: np.ndarray,
    spans: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    live: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """(N, I) and (N, I, 2·D), where q is 1 at the best density of the class that owns the span.

    `weights` is (C, I, D) or (C, I, 2·D).
    """
    (_, densities, length), dimensions = weights.shape, values.shape[1]
    counts = np.zeros((len(spans), densities), values.dtype)
    sums = np.zeros((len(spans), densities, 2 * dimensions), values.dtype)
    expanded = np.empty((BLOCK, 2 * dimensions), values.dtype)
    columns, scores = workspace(length, BLOCK, values), workspace(densities, BLOCK, values)
    top, best = np.empty(BLOCK, values.dtype), np.empty(BLOCK, np.int32)
    for n in range(len(spans)):
        c, added = owners[n], sums[n]
        for start in range(spans[n, 0], spans[n, 1], BLOCK):
            count = min(BLOCK, spans[n, 1] - start)
            features = expand(values[start : start + count], DIAGONAL, dimensions, expanded)
            product(weights[c, : live[c]], features, columns, scores)
            maximum(scores, 0, alphas[c, : live[c]], count, top, best)
            for patch in range(count):
                add_row(added, best[patch], values.dtype.type(1), features, patch)
                counts[n, best[patch]] += 1
    return counts, sums

"""From sums over patches to a normalised Fisher vector (see `codebook`), and its scores."""

import numpy as np

from llmm_core.compiled import kernel

#: Keeps the square root's slope finite at 0, where patches would get huge opposite shares.
_ROOT_KNEE = np.float32(0.02)
_TINY = np.float32(1e-6)
#: The weights of so many classes stay in the cache while all images pass.
_CLASSES_A_BLOCK = 8


@kernel
def fisher_vector(
    counts: np.ndarray,
    sums: np.ndarray,
    signs: np.ndarray,
    means: np.ndarray,
    sharpness: np.ndarray,
    scales: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The views' mean (K, 2, D) vector, and the factors that make each from Σ_l q · (z, z² − 1).

    It takes each view's Σ q (V, K), Σ q · (x, x²) (V, K, 2·D) and the (V, D) signs that it gives
    to x, then μ and 1/σ (K, D), and (K, 2) first factors. After those come a signed square root,
    the root of each density's length, and unit length overall.
    """
    views, (densities, dimensions) = len(counts), means.shape
    raw = np.empty((densities, 2, dimensions), np.float32)
    vector, lengths = np.zeros(raw.shape, np.float32), np.empty(densities, np.float32)
    factors = np.empty((views, densities, 2, dimensions), np.float32)
    for view in range(views):
        total = _TINY
        for k in range(densities):
            count, own = counts[view, k], sums[view, k]
            for d in range(dimensions):
                first = signs[view, d] * own[d]
                centred = first - means[k, d] * count
                squares = own[dimensions + d] - means[k, d] * (first + centred)
                raw[k, 0, d] = centred * sharpness[k, d]
                raw[k, 1, d] = squares * sharpness[k, d] * sharpness[k, d] - count
            square = np.float32(0)
            for order in range(2):
                scale, plain, factor = scales[k, order], raw[k, order], factors[view, k, order]
                for d in range(dimensions):
                    factor[d] = scale / np.sqrt(abs(scale * plain[d]) + _ROOT_KNEE)
                    square += (factor[d] * plain[d]) * (factor[d] * plain[d])
            lengths[k] = np.sqrt(square + _TINY)
            total += square / lengths[k]
        for k in range(densities):
            last = np.float32(1 / (views * np.sqrt(lengths[k] * total)))
            for order in range(2):
                for d in range(dimensions):
                    factors[view, k, order, d] *= last
                    vector[k, order, d] += factors[view, k, order, d] * raw[k, order, d]
    return vector, factors


@kernel
def linear_scores(values: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(rows, C): `values[rows]` times the first columns of the (C, length or more) `weights`.

    Unlike in a matrix product of BLAS, an image's rounding does not depend on the other images.
    """
    scores = np.empty((len(rows), len(weights)))
    for first in range(0, len(weights), _CLASSES_A_BLOCK):
        for n in range(len(rows)):
            x = values[rows[n]]
            for c in range(first, min(first + _CLASSES_A_BLOCK, len(weights))):
                own, total = weights[c], values.dtype.type(0)
                for at in range(len(x)):
                    total += own[at] * x[at]
                scores[n, c] = total
    return scores

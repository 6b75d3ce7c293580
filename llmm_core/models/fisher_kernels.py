"""From sums over patches to a normalised Fisher vector: see `codebook`."""

import numpy as np

from llmm_core.models.kernels import kernel

#: Keeps the square root's slope finite at 0, where patches would get huge opposite shares.
_ROOT_KNEE = np.float32(0.02)
_TINY = np.float32(1e-6)


@kernel
def fisher_vector(
    counts: np.ndarray,
    sums: np.ndarray,
    means: np.ndarray,
    sharpness: np.ndarray,
    scales: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The (K, 2, D) vector, and the factors by which it differs from Σ_l q · (z, z² − 1).

    It takes Σ q (K,), Σ q · (x, x²) (K, 2·D), μ and 1/σ (K, D), and (K, 2) first factors. Then come
    a signed square root, the root of each density's length, and unit length overall.
    """
    densities, dimensions = means.shape
    vector = np.empty((densities, 2, dimensions), np.float32)
    factors, lengths = np.empty_like(vector), np.empty(densities, np.float32)
    total = _TINY
    for k in range(densities):
        for d in range(dimensions):
            centred = sums[k, d] - means[k, d] * counts[k]
            squares = sums[k, dimensions + d] - means[k, d] * (sums[k, d] + centred)
            vector[k, 0, d] = centred * sharpness[k, d]
            vector[k, 1, d] = squares * sharpness[k, d] * sharpness[k, d] - counts[k]
        square = np.float32(0)
        for order in range(2):
            scale, raw, own = scales[k, order], vector[k, order], factors[k, order]
            for d in range(dimensions):
                own[d] = scale / np.sqrt(abs(scale * raw[d]) + _ROOT_KNEE)
                square += (own[d] * raw[d]) * (own[d] * raw[d])
        lengths[k] = np.sqrt(square + _TINY)
        total += square / lengths[k]
    for k in range(densities):
        factors[k] *= 1 / np.sqrt(lengths[k] * total)
    return vector * factors, factors

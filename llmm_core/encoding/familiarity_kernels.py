"""The compiled loops of `familiarity` and `profiles`."""

import numpy as np

from llmm_core.compiled import kernel
from llmm_core.compiled.products import workspace
from llmm_core.models.kernels import BLOCK, maximum, product

_FAR = np.finfo(np.float32).max


@kernel
def mean_and_spread(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    """(2 · dimensions,) for the first `dimensions` of (patches, D) vectors. With none, all 0."""
    out = np.zeros(2 * dimensions, np.float32)
    means, spreads = out[:dimensions], out[dimensions:]
    share = np.float32(1 / max(1, len(vectors)))
    for patch in range(len(vectors)):
        for d in range(dimensions):
            means[d] += share * vectors[patch, d]
            spreads[d] += share * vectors[patch, d] * vectors[patch, d]
    for d in range(dimensions):
        spreads[d] = np.sqrt(max(spreads[d] - means[d] * means[d], 0))
    return out


@kernel
def squared_gaps(
    vectors: np.ndarray,
    step: int,
    weights: np.ndarray,
    alphas: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """z² = (x − μ)² / σ² at the best density, for every `step`-th of (patches, D or more) vectors.

    Returns its (D,) mean over those patches, and its sum for each of them.
    """
    patches, dimensions = -(-len(vectors) // step), len(precisions)
    by_dimension, by_patch = np.zeros(dimensions, np.float32), np.empty(patches, np.float32)
    block = np.empty((BLOCK, dimensions), np.float32)
    columns, scores = workspace(dimensions, BLOCK, means), workspace(len(means), BLOCK, means)
    top, best = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.int32)
    for start in range(0, patches, BLOCK):
        count = min(BLOCK, patches - start)
        for patch in range(count):
            x, copy = vectors[(start + patch) * step], block[patch]
            for d in range(dimensions):
                copy[d] = x[d]
        product(weights, block[:count], columns, scores)
        maximum(scores, 0, alphas, count, top, best)
        for patch in range(count):
            x, mean, total = block[patch], means[best[patch]], np.float32(0)
            for d in range(dimensions):
                square = (x[d] - mean[d]) * (x[d] - mean[d]) * precisions[d]
                by_dimension[d] += square / np.float32(patches)
                total += square
            by_patch[start + patch] = total
    return by_dimension, by_patch


@kernel
def least_distance(exemplars: np.ndarray, point: np.ndarray, counted: np.ndarray) -> float:
    """From `point` to the nearest row, over the columns where `counted` is 1."""
    least = _FAR
    for row in range(len(exemplars)):
        square = np.float32(0)
        for d in range(len(point)):
            gap = exemplars[row, d] - point[d]
            square += counted[d] * gap * gap
        least = min(least, square)
    return np.sqrt(least)

"""The compiled loops of `familiarity`."""

import numpy as np

from llmm_core.compiled import kernel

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

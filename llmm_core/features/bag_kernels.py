"""The compiled loops that sample patches and add them up."""

import numpy as np

from llmm_core.compiled import exact_kernel
from llmm_core.compiled.products import CACHE_LINE
from llmm_core.compiled.simd import prefetch

#: Sampled rows lie far apart in memory, so each is asked for this many rows early.
_AHEAD = 12


@exact_kernel
def sample_rows(
    values: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    jitter: np.ndarray,
    factors: np.ndarray,
    mirrored: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with a row from each of `counts[n]` equal stretches of image n's span.

    `jitter` says where in its stretch each row lies. The first row of `factors` multiplies it or,
    if its image is `mirrored`, the second.
    """
    rows, sides, at = np.empty(len(out), np.int64), np.empty(len(out), np.uint8), 0
    for n in range(len(spans)):
        start, length = spans[n, 0], spans[n, 1] - spans[n, 0]
        for rank in range(counts[n]):
            rows[at] = start + min(length - 1, int((rank + jitter[at]) * length / counts[n]))
            sides[at], at = mirrored[n], at + 1
    dimensions = values.shape[1]
    for at in range(len(out)):
        coming = rows[min(at + _AHEAD, len(out) - 1)] * dimensions
        for d in range(0, dimensions, CACHE_LINE // values.itemsize):
            prefetch(values, coming + d)
        prefetch(values, coming + dimensions - 1)
        row, target, own = values[rows[at]], out[at], factors[sides[at]]
        for d in range(dimensions):
            target[d] = row[d] * own[d]


@exact_kernel
def sum_rows(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(images, dimensions) float64: the sum over each span."""
    sums = np.zeros((len(spans), values.shape[1]))
    for n in range(len(spans)):
        for at in range(spans[n, 0], spans[n, 1]):
            row, total = values[at], sums[n]
            for d in range(len(row)):
                total[d] += row[d]
    return sums


@exact_kernel
def scaled(values: np.ndarray, unit: np.float32) -> np.ndarray:
    """float32 values · unit. NumPy would convert the integers piece by piece, in a buffer."""
    out = np.empty(values.shape, np.float32)
    source, target = values.ravel(), out.ravel()
    for at in range(len(source)):
        target[at] = np.float32(source[at]) * unit
    return out

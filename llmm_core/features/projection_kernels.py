"""The compiled loop of the PCA's projection."""

import numba
import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, before its threads are limited)

_BLOCK = 112


@numba.njit(nogil=True, cache=True, fastmath=True)
def project(
    values: np.ndarray, basis: np.ndarray, shift: np.ndarray, positions: np.ndarray, out: np.ndarray
) -> None:
    """out = [values · basis − shift, positions], rounded and clipped if `out` holds bytes.

    A block at a time, so that its floats never leave the cache.
    """
    length, dimensions = basis.shape
    floats = np.empty((_BLOCK, length), np.float32)
    products = np.empty((_BLOCK, dimensions), np.float32)
    for start in range(0, len(values), _BLOCK):
        count = min(_BLOCK, len(values) - start)
        source, target = values[start : start + count].ravel(), floats.ravel()
        for at in range(len(source)):
            target[at] = source[at]
        np.dot(floats[:count], basis, products[:count])
        for patch in range(count):
            row, own, placed = out[start + patch], products[patch], positions[start + patch]
            for d in range(dimensions):
                row[d] = _narrowed(own[d] - shift[d], out)
            for d in range(len(placed)):
                row[dimensions + d] = _narrowed(placed[d], out)


@numba.njit(inline="always")
def _narrowed(value: np.float32, out: np.ndarray) -> np.float32:
    limit = np.float32(127)
    return np.rint(np.minimum(np.maximum(value, -limit), limit)) if out.itemsize == 1 else value

"""The compiled loops of a projection."""

import numpy as np

from llmm_core.compiled import inlined, kernel
from llmm_core.compiled.products import multiply, workspace

_BLOCK = 32


@kernel
def project(values: np.ndarray, basis: np.ndarray, shift: np.ndarray, out: np.ndarray) -> None:
    """The first columns of out = values · basis − shift. Bytes are rounded and clipped.

    A block at a time, so that its floats never leave the cache.
    """
    length, dimensions = basis.shape
    right, products = workspace(length, dimensions, basis), workspace(_BLOCK, dimensions, basis)
    for at in range(length):
        for d in range(dimensions):
            right[at, d] = basis[at, d]
    floats = np.empty((_BLOCK, length), np.float32)
    for start in range(0, len(values), _BLOCK):
        count = min(_BLOCK, len(values) - start)
        source, target = values[start : start + count].ravel(), floats.ravel()
        for at in range(len(source)):
            target[at] = source[at]
        multiply(floats, right, products, (count, length, dimensions), False)
        for patch in range(count):
            row, own = out[start + patch], products[patch]
            for d in range(dimensions):
                row[d] = _narrowed(own[d] - shift[d], out)


@kernel
def position(
    places: np.ndarray, extent: tuple[float, float, float], gain: float, first: int, out: np.ndarray
) -> None:
    """u of 3.29 times `gain`, in the columns of `out` from the `first` on.

    For `extent` (width, height, usual size), u is (x / width − ½, y / height − ½, ½ log size /
    usual size). Pixels would give away the image's size, which often predicts its class.
    """
    for column in range(out.shape[1] - first):
        whole = extent[column]
        for patch in range(len(places)):
            value = places[patch, column]
            u = (value + 0.5) / whole - 0.5 if column < 2 else np.log(np.float32(value / whole)) / 2
            out[patch, first + column] = _narrowed(np.float32(gain * u), out)


@inlined
def _narrowed(value: np.float32, out: np.ndarray) -> np.float32:
    limit = np.float32(127)
    return np.rint(np.minimum(np.maximum(value, -limit), limit)) if out.itemsize == 1 else value

"""Our matrix product beside BLAS, both called from the same kernel, on one core.

    python benchmarks/products.py
    NUMBA_CPU_NAME=generic python benchmarks/products.py

The second line measures the plain path. BLAS then still uses all of this processor's instructions.
"""

from functools import partial

import numba
import numpy as np
from timing import best_seconds, print_table

from llmm_core.compiled.products import multiply, transpose, workspace
from llmm_core.models.kernels import BLOCK
from llmm_core.threads import single_blas

BLOCKS = 200
#: The rows of weights and the values in a patch.
SIZES = {
    "2 classes of 8 densities": (16, 65),
    "10 classes of 8 densities": (80, 65),
    "100 classes of 8 densities": (800, 65),
    "A detector of 3 classes": (72, 33),
    "Second order, 2 classes": (16, 861),
}


@numba.njit(nogil=True, fastmath=True)
def best_scores(patches, weights, with_blas):
    """Each row of weights' best score over all patches, a block at a time, as in the hot loop."""
    rows, length = weights.shape
    columns, scores = workspace(length, BLOCK, weights), workspace(rows, BLOCK, weights)
    best = np.zeros((rows, BLOCK), np.float32)
    for start in range(0, len(patches), BLOCK):
        block = patches[start : start + BLOCK]
        if with_blas:
            np.dot(weights, block.T, scores)
        else:
            transpose(block, columns)
            multiply(weights, columns, scores, (rows, length, BLOCK), False)
        for row in range(rows):
            for patch in range(BLOCK):
                best[row, patch] = max(best[row, patch], scores[row, patch])
    return best


def measure(rows, length):
    random = np.random.default_rng(0)
    patches = random.standard_normal((BLOCKS * BLOCK, length), np.float32)
    weights = random.standard_normal((rows, length), np.float32)
    ours, blas = (partial(best_scores, patches, weights, choice) for choice in (False, True))
    np.testing.assert_allclose(ours(), blas(), atol=1e-3)
    operations = 2 * rows * patches.size
    speeds = [operations / best_seconds(call, 25) / 1e9 for call in (ours, blas)]
    return f"{rows}×{length}", *(f"{s:.1f}" for s in speeds), f"{speeds[0] / speeds[1]:.2f}×"


if __name__ == "__main__":
    import scipy.linalg  # noqa: F401 (numba calls SciPy's BLAS, which must be loaded to be limited)

    with single_blas:
        table = [(name, *measure(*size)) for name, size in SIZES.items()]
    print_table(["Model", "Weights", "Ours, GFLOP/s", "BLAS", "Ours is faster by"], table)

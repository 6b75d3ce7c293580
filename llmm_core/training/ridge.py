"""Ridge regression from an image's statistics to its class, by conjugate gradients.

Against the MMI criterion it needs no step size, does better with few images, and takes time
in proportion to their number.
"""

from collections.abc import Generator

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.threads import map_threads, single_blas

_MOST_ITERATIONS = 60
_TOLERANCE = 0.01
_ROWS_A_BLOCK = 128
_CHUNKS = 8


def fit_ridge(
    rows: Bags, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> Generator[None, None, np.ndarray]:
    """Minimise Σ_n w_nc (t_nc − b_c − v_c·x_n)² + ridge · ‖v_c‖² for each column c.

    `targets` and `weights` are (images, C). Returns (C, length + 1): v, then b.
    """
    weights = weights.astype(np.float32)
    mass = np.maximum(weights.sum(0), 1e-9)
    mean_target = (weights * targets).sum(0) / mass
    # With b eliminated, x enters as x − mean. The rows themselves stay as they are.
    means = _back_project(rows, weights / mass)
    residual = _back_project(rows, (weights * (targets - mean_target)).astype(np.float32))
    solution, direction = np.zeros_like(residual), residual.copy()
    size = _dots(residual, residual)
    goal = _TOLERANCE**2 * size
    for _ in range(_MOST_ITERATIONS):
        if (size <= goal).all():
            break
        image = _back_project(rows, weights, direction, _dots(means, direction).T)
        image += np.float32(ridge) * direction
        step = size / np.maximum(_dots(direction, image), 1e-30)
        solution += step * direction
        residual -= step * image
        size, earlier = _dots(residual, residual), size
        direction = residual + size / np.maximum(earlier, 1e-30) * direction
        yield
    return np.hstack([solution, mean_target[:, None] - _dots(means, solution)], dtype=np.float32)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("cd,cd->c", a, b)[:, None]


@single_blas
def _back_project(
    rows: Bags,
    weights: np.ndarray,
    direction: np.ndarray | None = None,
    shift: np.ndarray | float = 0,
) -> np.ndarray:
    """(C, length): Σ_n w_nc x_n or, with a direction d, Σ_n w_nc (d_c·x_n − shift_c) x_n."""
    spread = np.zeros((len(rows.values), weights.shape[1]), np.float32)
    spread[rows.spans[:, 0]] = weights
    starts = np.unique(rows.spans[:, 0] // _ROWS_A_BLOCK) * _ROWS_A_BLOCK

    def add_up(chunk: np.ndarray) -> np.ndarray:
        total = np.zeros((weights.shape[1], rows.dimensions), np.float32)
        for start in chunk.tolist():
            block, own = (a[start : start + _ROWS_A_BLOCK] for a in (rows.values, spread))
            total += (own if direction is None else own * (block @ direction.T - shift)).T @ block
        return total

    chunks = np.array_split(starts, min(_CHUNKS, 1 + len(starts) // 4))
    return np.sum(map_threads(add_up, chunks), 0)

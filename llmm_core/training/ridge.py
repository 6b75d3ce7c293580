"""Ridge regression from an image's statistics to its class, by conjugate gradients.

Against the MMI criterion it needs no step size, does better with few images, and takes time
in proportion to their number.
"""

from collections.abc import Generator

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.threads import map_threads
from llmm_core.training.kernels import back_project

_MOST_ITERATIONS = 60
_TOLERANCE = 0.01
_LEAST_ROWS = 400
_CHUNKS = 8


def fit_ridge(
    rows: Bags, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> Generator[None, None, np.ndarray]:
    """Minimise Σ_n w_nc (t_nc − b_c − v_c·x_n)² + ridge · ‖v_c‖² for each column c.

    `targets` and `weights` are (images, C). Returns (C, length + 1): v, then b.
    """
    weights = np.ascontiguousarray(weights, np.float32)
    mass = np.maximum(weights.sum(0), 1e-9)
    mean_target = (weights * targets).sum(0) / mass
    # With b eliminated, x enters as x − mean. The rows themselves stay as they are.
    means = _weighted_sums(rows, weights / mass)
    residual = _weighted_sums(rows, weights * (targets - mean_target))
    solution, direction = np.zeros_like(residual), residual.copy()
    size = _dots(residual, residual)
    goal = _TOLERANCE**2 * size
    for _ in range(_MOST_ITERATIONS):
        if (size <= goal).all():
            break
        image = _back_project(rows, weights, direction, _dots(means, direction)[:, 0])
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


def _back_project(
    rows: Bags, weights: np.ndarray, direction: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    """`kernels.back_project` on all cores."""
    size = max(_LEAST_ROWS, -(-len(rows) // _CHUNKS))

    def add_up(start: int) -> np.ndarray:
        chunk = slice(start, start + size)
        return back_project(
            rows.values, rows.spans[chunk, 0].copy(), weights[chunk], direction, shift
        )

    return sum(map_threads(add_up, range(0, len(rows), size)), np.zeros_like(direction))


def _weighted_sums(rows: Bags, weights: np.ndarray) -> np.ndarray:
    """(C, length): Σ_n w_nc x_n."""
    nowhere = np.zeros((weights.shape[1], rows.dimensions), np.float32)
    shift = np.full(len(nowhere), -1, np.float32)
    return _back_project(rows, np.ascontiguousarray(weights, np.float32), nowhere, shift)

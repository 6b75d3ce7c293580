"""Ridge regression from an image's statistics to its class.

Against the MMI criterion it needs no step size, and does better with few images. Conjugate
gradients take a time in proportion to images times classes. Where a class has few images, one
system of equations in the images is quicker, as it serves all classes.
"""

from collections.abc import Generator

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.threads import map_threads, single_blas
from llmm_core.training.kernels import back_project

_MOST_ITERATIONS = 60
_TOLERANCE = 0.01
_LEAST_ROWS = 400
_CHUNKS = 8
#: The equations in the images are solved up to so many images a class, and in all.
_IMAGES_A_COLUMN, _MOST_IMAGES = 40, 4000
_ROWS_A_BLOCK = 256


def fit_ridge(
    rows: Bags, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> Generator[None, None, np.ndarray]:
    """Minimise Σ_n w_nc (t_nc − b_c − v_c·x_n)² + ridge · ‖v_c‖² for each column c.

    `targets` and `weights` are (images, C). Returns (C, length + 1): v, then b.
    """
    few = len(rows) <= min(_IMAGES_A_COLUMN * targets.shape[1], _MOST_IMAGES)
    if few and (weights == weights[:, :1]).all():
        return _by_images(rows, targets, weights[:, 0], ridge)
    return _by_conjugate_gradients(rows, targets, weights, ridge)


def _by_images(
    rows: Bags, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> Generator[None, None, np.ndarray]:
    """v = Xᵀ (X Xᵀ + ridge · I)⁻¹ t, with x and t centred and times √w, for (images,) `weights`."""
    shares = (weights / max(weights.sum(), 1e-9)).astype(np.float32)
    x, roots = rows.values[rows.spans[:, 0]], np.sqrt(weights, dtype=np.float32)[:, None]
    with single_blas:
        mean, mean_target = shares @ x, shares @ targets
    x -= mean
    x *= roots
    products = np.empty((len(x), len(x)))
    for start in range(0, len(x), _ROWS_A_BLOCK):
        block, rest = slice(start, start + _ROWS_A_BLOCK), slice(start, None)
        products[block, rest] = _product(x[block], x[rest].T)
        products[rest, block] = products[block, rest].T
        yield
    # Copies of an image make the system singular, and float32 rounds it.
    products[np.diag_indices(len(x))] += max(ridge, 1e-6 * products.max(), 1e-30)
    with single_blas:
        factors = np.linalg.solve(products, roots * (targets - mean_target))
    yield
    solution = _product(factors.T.astype(np.float32), x)
    constants = mean_target - np.einsum("cd,d->c", solution, mean)
    return np.column_stack([solution, constants.astype(np.float32)])


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left · right on all cores."""
    columns = np.array_split(right, min(_CHUNKS, -(-right.shape[1] // _ROWS_A_BLOCK)), 1)
    return np.hstack(map_threads(left.__matmul__, columns))


def _by_conjugate_gradients(
    rows: Bags, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> Generator[None, None, np.ndarray]:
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

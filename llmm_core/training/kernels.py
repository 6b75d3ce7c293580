"""The compiled steps of training that lie outside the model.

In NumPy each is a dozen short calls, between which the learners would take the GIL from each other.
"""

import numpy as np

from llmm_core.compiled import exact_kernel, kernel
from llmm_core.compiled.products import multiply, transpose, workspace

_ROWS_A_BLOCK = 16


@exact_kernel
def mmi_terms(
    scores: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    smoothing: float,
    score_gradient: np.ndarray,
) -> float:
    """`criterion.mmi` for (cases, choices) arrays. A truth of −1 is undecided."""
    value, choices = 0.0, scores.shape[1]
    for n in range(len(scores)):
        own, slope, best = scores[n], score_gradient[n], 0
        for c in range(choices):
            best = c if own[c] > own[best] else best
        rest = 0.0
        for c in range(choices):
            slope[c] = np.exp(own[c] - own[best])
            rest += 0.0 if c == best else slope[c]
        # Through log1p, a winner's log p stays below 0 up to a margin of 700.
        log_sum, others = np.log1p(rest), 0.0
        for c in range(choices):
            target = smoothing / choices + (1 - smoothing) * (c == truth[n])
            value += weights[n] * target * (own[c] - own[best] - log_sum)
            p = 0.0 if c == truth[n] else slope[c] / (1 + rest)
            slope[c], others = weights[n] * (smoothing / choices - p), others + p
        if truth[n] >= 0:
            slope[truth[n]] += weights[n] * (others - smoothing)
    return value


@exact_kernel
def adam_update(
    theta: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    rate: float,
    constants: tuple[float, float, float],
) -> np.ndarray:
    """θ + rate · m / (√v + ε), after moving the (2, size) `moments` m and v by β₁ and β₂."""
    (mean_decay, square_decay, damping), mean, square = constants, moments[0], moments[1]
    moved = np.empty_like(theta)
    for at in range(len(theta)):
        mean[at] += (1 - mean_decay) * (gradient[at] - mean[at])
        square[at] += (1 - square_decay) * (gradient[at] * gradient[at] - square[at])
        moved[at] = theta[at] + rate * mean[at] / (np.sqrt(square[at]) + damping)
    return moved


@kernel
def back_project(
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    direction: np.ndarray,
    shift: np.ndarray,
) -> np.ndarray:
    """(C, length): Σ_n w_nc (d_c·x_n − shift_c) x_n, where x_n is `values[rows[n]]`.

    `weights` is (rows, C) and `direction` is (C, length). Each x_n is read from memory once.
    """
    columns, length = direction.shape
    # A little wider, or the rows would all compete for the same places in the cache.
    total, block = (
        workspace(columns, length + 1, values),
        workspace(_ROWS_A_BLOCK, length + 1, values),
    )
    if columns == 1:
        for n in range(len(rows)):
            x, dot = values[rows[n]], -shift[0]
            for at in range(length):
                dot += x[at] * direction[0, at]
            for at in range(length):
                total[0, at] += weights[n, 0] * dot * x[at]
        return total[:, :length]
    turned, dots = workspace(length, columns, values), workspace(_ROWS_A_BLOCK, columns, values)
    factors = workspace(columns, _ROWS_A_BLOCK, values)
    transpose(direction, turned)
    for start in range(0, len(rows), _ROWS_A_BLOCK):
        count = min(_ROWS_A_BLOCK, len(rows) - start)
        for n in range(count):
            x, copy = values[rows[start + n]], block[n]
            for at in range(length):
                copy[at] = x[at]
        multiply(block, turned, dots, (count, length, columns), False)
        for n in range(count):
            for c in range(columns):
                factors[c, n] = weights[start + n, c] * (dots[n, c] - shift[c])
        multiply(factors, block, total, (columns, count, length), True)
    return total[:, :length]

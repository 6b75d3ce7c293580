"""The hot loops that a mixture with a silent density needs beside those of `kernels`.

The shapes are the same as there.
"""

import numpy as np

from llmm_core.compiled import kernel
from llmm_core.compiled.products import multiply, workspace
from llmm_core.compiled.simd import add_row, decay
from llmm_core.models.kernels import BLOCK, expand, exponentiate, maximum, product

#: The target of a patch that may go to any density.
FREE = -1


@kernel
def pool(
    scores: np.ndarray, offsets: np.ndarray, power: float, totals: np.ndarray, slopes: np.ndarray
) -> None:
    """Replace the (C, patches) `scores` by s = max(0, score), and pool them over each image.

    `totals` (N, C) receives L · m, where m = (Σ_l s^p / L)^(1/p) is the power mean of L patches.
    `slopes` (C, patches) receives ∂total/∂s = (s / m)^(p − 1), and 0 where s is.
    Then total = Σ_l slope · s, which divides it exactly among the patches.
    """
    for c in range(len(scores)):
        for n in range(len(totals)):
            own = scores[c, offsets[n] : offsets[n + 1]]
            slope = slopes[c, offsets[n] : offsets[n + 1]]
            top = 0.0
            for patch in range(len(own)):
                own[patch], slope[patch] = max(own[patch], 0), 0
                top = max(top, own[patch])
            if top == 0:
                totals[n, c] = 0
                continue
            # Relative to the top, no power overflows.
            powers = 0.0
            for patch in range(len(own)):
                if own[patch] > 0:
                    slope[patch] = _raised(own[patch] / top, power - 1)
                    powers += slope[patch] * (own[patch] / top)
            mean = (powers / len(own)) ** (1 / power)
            totals[n, c], factor = len(own) * mean * top, mean ** (1 - power)
            for patch in range(len(own)):
                slope[patch] *= factor


@kernel
def _raised(base: float, exponent: float) -> float:
    """The usual exponents are spared the library's slow call."""
    if exponent == 1:
        return base
    return base * base if exponent == 2 else base**exponent


@kernel
def target_likelihood(
    values: np.ndarray,
    spans: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    live: np.ndarray,
    order: int,
    squared: int,
    targets: np.ndarray,
    factors: np.ndarray,
    weight_gradient: np.ndarray,
    alpha_gradient: np.ndarray,
) -> float:
    """Σ factors[n, c] · log p(target | x, c) over all patches, and its gradient.

    p is the softmax over a class's densities and the silent one, whose index is I. `targets` is
    (questions, patches), and the classes are divided evenly among the questions.
    """
    classes, densities = alphas.shape
    choices, length, value = classes // len(targets), weights.shape[1], 0.0
    expanded, columns = workspace(BLOCK, length, weights), workspace(length, BLOCK, weights)
    slopes, addend = workspace(densities, BLOCK, weights), workspace(densities, length, weights)
    top, sums = np.empty(BLOCK, values.dtype), np.empty(BLOCK, values.dtype)
    best, one = np.empty(BLOCK, np.int32), values.dtype.type(1)
    for n in range(len(spans)):
        for start in range(spans[n, 0], spans[n, 1], BLOCK):
            count, at = min(BLOCK, spans[n, 1] - start), offsets[n] + start - spans[n, 0]
            features = expand(values[start : start + count], order, squared, expanded)
            for c in range(classes):
                factor, first, own = factors[n, c], c * densities, alphas[c, : live[c]]
                if factor == 0:
                    continue
                wanted = targets[c // choices, at : at + count]
                product(weights[first : first + len(own)], features, columns, slopes)
                maximum(slopes, 0, own, count, top, best)
                for patch in range(count):
                    top[patch] = max(top[patch], 0)
                    if 0 <= wanted[patch] < len(own):
                        value += factor * (slopes[wanted[patch], patch] + own[wanted[patch]])
                exponentiate(slopes, 0, own, count, top, sums)
                for patch in range(count):
                    sums[patch] += decay(-top[patch])
                    if wanted[patch] != FREE:
                        value -= factor * (top[patch] + np.log(sums[patch]))
                for i in range(len(own)):
                    row, total = slopes[i], values.dtype.type(0)
                    for patch in range(count):
                        error = (one if wanted[patch] == i else 0 * one) - row[patch] / sums[patch]
                        row[patch] = factor * error if wanted[patch] != FREE else 0
                        total += row[patch]
                    alpha_gradient[c, i] += total
                multiply(slopes, features, addend, (len(own), count, length), False)
                for i in range(len(own)):
                    add_row(weight_gradient, first + i, one, addend, i)
    return value

"""The hot loops of a log-linear mixture.

Each takes a block of one image's patches, multiplies it with the parameters, and reduces the
product while it is still in the cache. Shapes throughout:

    values (patches, D)    weights (C·I, F)    alphas (C, I)    spans (N, 2)    live (C,)

F is the length of f(x) = [x, second-order terms], and class c uses its first `live[c]` densities.
Arrays with one entry a patch and class are (C, patches), and image n begins at `offsets[n]`.
"""

import numpy as np

from llmm_core.compiled import exact_kernel, kernel
from llmm_core.compiled.products import multiply, padded, transpose, workspace
from llmm_core.compiled.simd import add_row, decay

BLOCK = 128
FIRST, DIAGONAL, FULL = range(3)
_ROOT_TWO = np.sqrt(2)
#: A slope this far below the largest is lost in a float32 sum, so its image is not visited.
_NEGLIGIBLE = 1e-9


@kernel
def expand(x: np.ndarray, order: int, squared: int, scratch: np.ndarray) -> np.ndarray:
    """f(x) for a block, where the first `squared` columns have second-order terms.

    Full order packs the upper triangle of xxᵀ, with √2 off the diagonal, so that the packed
    parameters have the norm of the symmetric Λ.
    """
    if order == FIRST and scratch.shape[1] == x.shape[1]:
        return x
    root_two = x.dtype.type(_ROOT_TWO)
    dimensions = x.shape[1]
    for patch in range(len(x)):
        row, out = x[patch], scratch[patch]
        for d in range(dimensions):
            out[d] = row[d]
        if order == FIRST:
            continue
        squares = out[dimensions:]
        for d in range(squared):
            squares[d] = row[d] * row[d]
        if order == FULL:
            at = dimensions + squared
            for d in range(1, squared):
                factor, products = root_two * row[d], out[at:]
                for e in range(d):
                    products[e] = factor * row[e]
                at += d
    return scratch[: len(x)]


@kernel
def _workspaces(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `columns` and `scores` of `product`."""
    return workspace(weights.shape[1], BLOCK, weights), workspace(len(weights), BLOCK, weights)


@kernel
def product(
    weights: np.ndarray, features: np.ndarray, columns: np.ndarray, scores: np.ndarray
) -> None:
    """scores (C·I, patches) = λ·f(x), without α, by way of `columns` (F, patches)."""
    transpose(features, columns)
    multiply(weights, columns, scores, (len(weights), len(columns), len(features)), False)


@kernel
def maximum(
    scores: np.ndarray, first: int, alphas: np.ndarray, n: int, top: np.ndarray, best: np.ndarray
) -> None:
    """max and arg max of α_i + scores[first + i] for n patches. Ties go to the lowest i."""
    patches = padded(n)
    for patch in range(patches):
        top[patch], best[patch] = scores[first, patch] + alphas[0], 0
    for i in range(1, len(alphas)):
        alpha, index, row = alphas[i], np.int32(i), np.uintp(first + i)
        for patch in range(patches):
            score = scores[row, patch] + alpha
            better = score > top[patch]
            best[patch] = index if better else best[patch]
            top[patch] = score if better else top[patch]


@kernel
def exponentiate(
    scores: np.ndarray, first: int, alphas: np.ndarray, n: int, top: np.ndarray, sums: np.ndarray
) -> None:
    """Turn scores[first + i] into exp(α_i + score − top) in place, and sum them over i."""
    patches = padded(n)
    for patch in range(patches):
        sums[patch] = 0
    for i in range(len(alphas)):
        alpha, row = alphas[i], np.uintp(first + i)
        for patch in range(patches):
            term = decay(scores[row, patch] + alpha - top[patch])
            scores[row, patch] = term
            sums[patch] += term


@kernel
def _total(values: np.ndarray, count: int) -> float:
    total = 0.0
    for at in range(count):
        total += values[at]
    return total


@kernel
def _log_total(sums: np.ndarray, count: int) -> float:
    """Σ log sums, with one logarithm for 32 factors. Each is at most the number of densities."""
    total = 0.0
    for start in range(0, count, 32):
        joint = 1.0
        for at in range(start, min(start + 32, count)):
            joint *= sums[at]
        total += np.log(joint)
    return total


@kernel
def forward(
    values: np.ndarray,
    spans: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    live: np.ndarray,
    order: int,
    squared: int,
    soft: bool,
    hard_totals: np.ndarray,
    soft_totals: np.ndarray,
    alignment: np.ndarray,
    patch_scores: np.ndarray,
) -> None:
    """Add Σ_l max_i g to `hard_totals` and, if `soft`, Σ_l log Σ_i exp g to `soft_totals` (N, C).

    `alignment` and `patch_scores` are filled unless they are empty.
    """
    classes, densities = alphas.shape
    expanded = np.empty((BLOCK, weights.shape[1]), values.dtype)
    columns, scores = _workspaces(weights)
    top, sums = np.empty(BLOCK, values.dtype), np.ones(BLOCK, values.dtype)
    best = np.empty(BLOCK, np.int32)
    for n in range(len(spans)):
        for start in range(spans[n, 0], spans[n, 1], BLOCK):
            count = min(BLOCK, spans[n, 1] - start)
            at = np.uintp(offsets[n] + start - spans[n, 0])
            features = expand(values[start : start + count], order, squared, expanded)
            product(weights, features, columns, scores)
            for c in range(classes):
                own = alphas[c, : live[c]]
                maximum(scores, c * densities, own, count, top, best)
                total = _total(top, count)
                hard_totals[n, c] += total
                if soft:
                    exponentiate(scores, c * densities, own, count, top, sums)
                    soft_totals[n, c] += total + _log_total(sums, count)
                if alignment.size:
                    for patch in range(count):
                        alignment[c, at + np.uintp(patch)] = best[patch]
                if patch_scores.size:
                    for patch in range(count):
                        rest = np.log(sums[patch]) if soft else 0
                        patch_scores[c, at + np.uintp(patch)] = top[patch] + rest


@kernel
def aligned_totals(
    values: np.ndarray,
    spans: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    order: int,
    squared: int,
    alignment: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add Σ_l g at the given `alignment` to `totals` (N, C): the numerator of 3.24 and 3.25."""
    classes, densities = alphas.shape
    expanded = np.empty((BLOCK, weights.shape[1]), values.dtype)
    columns, scores = _workspaces(weights)
    for n in range(len(spans)):
        for start in range(spans[n, 0], spans[n, 1], BLOCK):
            stop, at = min(start + BLOCK, spans[n, 1]), offsets[n] + start - spans[n, 0]
            product(weights, expand(values[start:stop], order, squared, expanded), columns, scores)
            for c in range(classes):
                total = 0.0
                for patch in range(stop - start):
                    i = alignment[c, at + patch]
                    total += scores[c * densities + i, patch] + alphas[c, i]
                totals[n, c] += total


@exact_kernel
def normalise_score_gradient(score_gradient: np.ndarray, out: np.ndarray) -> float:
    """Divide by the largest, and return that: a well-separated model's lie far below float32."""
    largest = 0.0
    for slope in score_gradient.flat:
        largest = max(largest, abs(slope))
    for at in np.ndindex(score_gradient.shape):
        out[at] = (
            score_gradient[at] / largest if abs(score_gradient[at]) > _NEGLIGIBLE * largest else 0
        )
    return largest


@kernel
def hard_gradient(
    values: np.ndarray,
    spans: np.ndarray,
    offsets: np.ndarray,
    order: int,
    squared: int,
    alignment: np.ndarray,
    score_gradient: np.ndarray,
    patch_slopes: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
) -> None:
    """Add score_gradient[n, c] · (f(x), 1) to the density that each patch is aligned with (3.31).

    Unless `patch_slopes` is empty, each patch counts by its entry there. Here `weights` and
    `alphas` receive the gradient. A slope of 0 costs nothing.
    """
    classes, densities = alphas.shape
    expanded = np.empty((BLOCK, weights.shape[1]), values.dtype)
    addend = workspace(len(weights), weights.shape[1], weights)
    for n in range(len(spans)):
        if not score_gradient[n].any():
            continue
        for start in range(spans[n, 0], spans[n, 1], BLOCK):
            stop, at = min(start + BLOCK, spans[n, 1]), offsets[n] + start - spans[n, 0]
            features = expand(values[start:stop], order, squared, expanded)
            for c in range(classes):
                slope, best, counted = score_gradient[n, c], alignment[c, at:], alphas[c]
                if slope == 0:
                    continue
                for patch in range(stop - start):
                    own = slope * patch_slopes[c, at + patch] if patch_slopes.size else slope
                    if own != 0:
                        i = best[patch]
                        add_row(addend, c * densities + i, own, features, patch)
                        counted[i] += own
    for k in range(len(weights)):
        add_row(weights, k, values.dtype.type(1), addend, k)


@kernel
def soft_gradient(
    values: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    live: np.ndarray,
    order: int,
    squared: int,
    score_gradient: np.ndarray,
    weight_gradient: np.ndarray,
    alpha_gradient: np.ndarray,
) -> None:
    """Add score_gradient[n, c] · softmax_i(g) · (f(x), 1) to every density (3.20)."""
    classes, densities = alphas.shape
    expanded = workspace(BLOCK, weights.shape[1], weights)
    columns, shares = _workspaces(weights)
    top, sums = np.empty(BLOCK, values.dtype), np.empty(BLOCK, values.dtype)
    best, addend = np.empty(BLOCK, np.int32), workspace(len(weights), weights.shape[1], weights)
    for n in range(len(spans)):
        if not score_gradient[n].any():
            continue
        for start in range(spans[n, 0], spans[n, 1], BLOCK):
            count = min(BLOCK, spans[n, 1] - start)
            features = expand(values[start : start + count], order, squared, expanded)
            product(weights, features, columns, shares)
            for c in range(classes):
                first, own = c * densities, alphas[c, : live[c]]
                maximum(shares, first, own, count, top, best)
                exponentiate(shares, first, own, count, top, sums)
                for patch in range(count):
                    sums[patch] = score_gradient[n, c] / sums[patch]
                for i in range(densities):
                    row, total = shares[first + i], values.dtype.type(0)
                    for patch in range(count):
                        row[patch] = row[patch] * sums[patch] if i < live[c] else 0
                        total += row[patch]
                    alpha_gradient[c, i] += total
            multiply(shares, features, addend, (len(weights), count, len(columns)), True)
    for k in range(len(weights)):
        add_row(weight_gradient, k, values.dtype.type(1), addend, k)

"""Whether one model errs less than another on the same images, by more than chance."""

import numpy as np


def paired_p_value(gains: np.ndarray) -> float:
    """The exact two-sided p of a sign-flip test, from (units,) whole numbers.

    A unit is an image or a group of images that depend on each other, and its gain g is its fixed
    images less its broken ones. If the models are equally good, each g is as likely to be −g, so

        p = P(|Σ sᵢ gᵢ| ≥ |Σ gᵢ|)  for independent sᵢ = ±1.

    With single images this is McNemar's exact test.

    >>> round(paired_p_value(np.array([1, 1, 1, 1, 1, 1, 0])), 5)
    0.03125
    """
    sizes, counts = np.unique(np.abs(gains[gains != 0]), return_counts=True)
    # chances[k] = P(the sizes of the units with a plus add up to k)
    chances = np.ones(1)
    for size, count in zip(sizes.tolist(), counts.tolist(), strict=True):
        own = np.zeros(size * count + 1)
        own[::size] = _fair_binomial(count)
        chances = np.convolve(chances, own)
    lesser_side = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    return min(1.0, 2 * float(chances[: lesser_side + 1].sum()))


def _fair_binomial(n: int) -> np.ndarray:
    """(n + 1,): C(n, k) / 2ⁿ, through logarithms, as 2ⁿ overflows."""
    k = np.arange(1, n + 1)
    log_ways = np.append(0, np.cumsum(np.log((n - k + 1) / k)))
    return np.exp(log_ways - n * np.log(2))

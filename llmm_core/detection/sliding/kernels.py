"""The hot loops of the search."""

import numpy as np

from llmm_core.compiled import kernel

_WINDOWS_A_BLOCK = 4096
#: Below any score, yet finite, as fast mathematics demands.
_LOWEST = np.float32(-1e30)


@kernel
def add_window_scores(
    appearance: np.ndarray,
    starts: np.ndarray,
    placed: np.ndarray,
    contending: np.ndarray,
    totals: np.ndarray,
) -> None:
    """totals[c, w] += Σ_l max_i (appearance[c, i, starts[l] + w] + placed[l, c, i]).

    That is 3.29 for a run of windows. `appearance` (C, I, nodes) holds λ·x, which the windows
    share, and `placed` (patches, C, I) holds α + β·u, which is the same for all of them. The
    maximum is over the densities that `contending` (patches, C, I) marks.
    """
    top = np.empty(_WINDOWS_A_BLOCK, np.float32)
    for c in range(len(totals)):
        own = appearance[c]
        for first in range(0, totals.shape[1], _WINDOWS_A_BLOCK):
            sums = totals[c, first : first + _WINDOWS_A_BLOCK]
            for patch in range(len(starts)):
                at, terms = starts[patch] + first, placed[patch, c]
                chosen = np.flatnonzero(contending[patch, c])
                top[:], last = _LOWEST, len(chosen) - 1
                # Four densities at a time spare most loads and stores of `top`.
                for n in range(0, len(chosen), 4):
                    i, j = chosen[n], chosen[min(n + 1, last)]
                    k, m = chosen[min(n + 2, last)], chosen[min(n + 3, last)]
                    xi, xj, xk, xm = own[i, at:], own[j, at:], own[k, at:], own[m, at:]
                    ti, tj, tk, tm = terms[i], terms[j], terms[k], terms[m]
                    for w in range(len(sums)):
                        pairs = max(max(xi[w] + ti, xj[w] + tj), max(xk[w] + tk, xm[w] + tm))
                        top[w] = max(top[w], pairs)
                for w in range(len(sums)):
                    sums[w] += top[w]


@kernel
def suppress(
    boxes: np.ndarray, labels: np.ndarray, overlap: float, inside: float, across: float
) -> np.ndarray:
    """For each of (n, 4) boxes, strongest first, the kept one that rules it out, or itself.

    Within a class, that takes an intersection over union above `overlap`, or a share of the
    smaller box above `inside`. Between classes it takes an intersection over union above `across`.
    """
    winners, kept, count = np.arange(len(boxes)), np.empty(len(boxes), np.int64), 0
    for index in range(len(boxes)):
        x, y, width, height = boxes[index]
        for other in kept[:count]:
            wide = min(x + width, boxes[other, 0] + boxes[other, 2]) - max(x, boxes[other, 0])
            high = min(y + height, boxes[other, 1] + boxes[other, 3]) - max(y, boxes[other, 1])
            if wide <= 0 or high <= 0:
                continue
            shared, own, theirs = wide * high, width * height, boxes[other, 2] * boxes[other, 3]
            union = own + theirs - shared
            alike = labels[index] == labels[other]
            limit = min(overlap * union, inside * min(own, theirs)) if alike else across * union
            if shared > limit:
                winners[index] = other
                break
        else:
            kept[count] = index
            count += 1
    return winners

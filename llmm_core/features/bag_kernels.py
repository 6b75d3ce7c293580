"""The compiled loop that samples patches."""

import numba
import numpy as np


@numba.njit(nogil=True, cache=True)
def sample_rows(
    values: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    jitter: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with a row from each of `counts[n]` equal stretches of image n's span.

    `jitter` says where in its stretch each row lies, and `factors[n]` multiplies image n's rows.
    """
    at = 0
    for n in range(len(spans)):
        start, length, own = spans[n, 0], spans[n, 1] - spans[n, 0], factors[n]
        for rank in range(counts[n]):
            row = values[start + min(length - 1, int((rank + jitter[at]) * length / counts[n]))]
            target = out[at]
            for d in range(len(own)):
                target[d] = row[d] * own[d]
            at += 1

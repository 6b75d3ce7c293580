"""Bursts: a few shots of one camera in quick succession, with a pause before and after.

A time-lapse has no pauses, and someone who shoots one part after another is slower.
"""

from collections.abc import Sequence

import numpy as np

from llmm_core.data.images.exif import Shot

#: A run of shots ends at a gap of more seconds than this. What is no burst is split at the next.
_GAPS = (10, 5, 2, 1)
#: The pauses around a burst are this many times its longest gap, or this many seconds.
_PAUSE = 4
#: No hand changes a subject this fast, so a run with such gaps may be long.
_RAPID_SECONDS = 2
_MOST_RAPID, _MOST_SLOW = 100, 5
#: A run with more than this share of all images is how the data was taken.
_MOST_SHARE = 0.25


def burst_links(shots: Sequence[Shot | None]) -> np.ndarray:
    """(links, 2) positions of shots that follow each other in a burst."""
    timed = sorted((shot.camera, shot.second, at) for at, shot in enumerate(shots) if shot)
    if not timed:
        return np.zeros((0, 2), np.intp)
    cameras, seconds, positions = map(np.array, zip(*timed, strict=True))
    between = np.where(cameras[1:] == cameras[:-1], np.diff(seconds), np.inf)
    # gaps[k] lies before shot k.
    gaps = np.concatenate([[np.inf], between, [np.inf]])
    linked = np.zeros(len(between), bool)
    most = max(_MOST_SLOW, _MOST_SHARE * len(shots))
    for longest in _GAPS:
        edges = np.flatnonzero(gaps > longest)
        runs = np.column_stack([edges[:-1], edges[1:]])[np.diff(edges) > 1]
        for start, stop in runs.tolist():
            if not linked[start] and stop - start <= most:
                pause = min(gaps[start], gaps[stop])
                linked[start : stop - 1] = _is_burst(between[start : stop - 1], pause)
    return np.column_stack([positions[:-1], positions[1:]])[linked]


def _is_burst(gaps: np.ndarray, pause: float) -> bool:
    rapid = 2 * np.count_nonzero(gaps <= _RAPID_SECONDS) > len(gaps)
    short = len(gaps) < (_MOST_RAPID if rapid else _MOST_SLOW)
    return bool(short and pause >= _PAUSE * max(1, gaps.max()))

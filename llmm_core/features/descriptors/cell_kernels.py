"""Where the 4×4 cells of a patch lie: see `cells`."""

import numpy as np

from llmm_core.compiled import inlined, step

_SAMPLES_A_SIDE = np.float32(8)
_SMALLEST_SIDE = np.float32(8)
_DISTINCT_SIZES = 8


@step
def _distinct(sizes: np.ndarray) -> np.ndarray:
    """In rising order. There are few, so this beats sorting."""
    found, count, last = np.empty_like(sizes), 0, np.float32(0)
    while True:
        following = np.float32(np.inf)
        for size in sizes:
            following = size if last < size < following else following
        if following == np.inf:
            return found[:count]
        found[count], count, last = following, count + 1, following


@step
def lay_out(places: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """The (levels, 2) columns and rows of samples, finest first, and each patch's (level, x, y).

    Many different sizes are rounded to thirds of an octave.
    """
    sizes = np.empty(len(places), np.float32)
    for patch in range(len(places)):
        sizes[patch] = max(places[patch, 2], _SMALLEST_SIDE)
    distinct = _distinct(sizes)
    if len(distinct) > _DISTINCT_SIZES:
        for patch in range(len(places)):
            sizes[patch] = 2 ** (np.rint(3 * np.log2(sizes[patch])) / 3)
        distinct = _distinct(sizes)
    grids, centres = np.empty((len(distinct), 2), np.intp), np.empty((len(places), 3), np.intp)
    for level, size in enumerate(distinct):
        for axis, pixels in enumerate((np.float32(width), np.float32(height))):
            grids[level, axis] = max(1, np.rint(pixels * _SAMPLES_A_SIDE / size))
            scale = np.float32(grids[level, axis] / pixels)
            for patch in range(len(places)):
                if sizes[patch] == size:
                    centres[patch, 0] = level
                    centres[patch, 1 + axis] = (places[patch, axis] + np.float32(0.5)) * scale
    return grids, centres


@inlined
def cell_sample(centre: int, cell: int, samples: int) -> np.uintp:
    """Where a cell lies along one axis. Cells beyond the picture repeat its edge."""
    return np.uintp(min(max(centre + 2 * cell - 3, 0), samples - 1))

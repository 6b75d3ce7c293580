"""The compiled loops of dense SIFT."""

import numpy as np

from llmm_core.compiled import exact_kernel, kernel, step
from llmm_core.compiled.products import transpose, workspace
from llmm_core.features.descriptors.cell_kernels import cell_sample, lay_out
from llmm_core.features.descriptors.zoom_kernels import plane_of, reduced, resized, smoothed

_BLUR, _ZERO, _HALF, _THREE, _FIVE, _SEVEN = np.array([0.23, 0, 0.5, 3, 5, 7], np.float32)
#: Rows of samples that are pooled across together. A band stays in the cache.
_BAND = 8
#: Added to a histogram's sum, so that the noise of a flat patch is not blown up.
FLAT = np.float32(8000)
#: Values above 1/2 need a patch whose gradients nearly all share one cell and direction.
FULL_SCALE = np.float32(2 * 255)


def _neighbouring_normals() -> np.ndarray:
    """(8, 2, 2): the part of a gradient g along direction k is max(0, min(u_k·g, v_k·g)).

    That splits g between its two nearest directions, with no arc tangent.
    """
    angles = np.pi / 4 * (np.arange(8)[:, None] + [-1, 1])
    return (np.sqrt(2) * np.stack([np.cos(angles), np.sin(angles)], -1)).round(9).astype("f4")


_NORMALS = _neighbouring_normals()


@kernel
def _pool_down(
    gradients: np.ndarray, plane: int, pending: np.ndarray, finished: np.ndarray
) -> None:
    """Add two rows of (gx, gy) to the three `pending` samples of a plane, and finish a fourth."""
    (ux, uy), (vx, vy) = _NORMALS[plane]
    gx, gy, hx, hy = gradients[0], gradients[1], gradients[2], gradients[3]
    first, second, third = pending[0], pending[1], pending[2]
    for x in range(len(finished)):
        a = max(_ZERO, min(ux * gx[x] + uy * gy[x], vx * gx[x] + vy * gy[x]))
        b = max(_ZERO, min(ux * hx[x] + uy * hy[x], vx * hx[x] + vy * hy[x]))
        finished[x] = first[x] + _THREE * a + b
        first[x] = second[x] + _SEVEN * a + _FIVE * b
        second[x] = third[x] + _FIVE * a + _SEVEN * b
        third[x] = a + _THREE * b


@step
def _pool_across(lines: np.ndarray, pooled: np.ndarray, start: int, length: int) -> None:
    """pooled[x, start:] = the root of the tent over the 8 `lines` from 2x on."""
    for x in range(len(pooled)):
        t, out = lines[2 * x :], pooled[x, start:]
        for at in range(length):
            inner = _FIVE * (t[2, at] + t[5, at]) + _SEVEN * (t[3, at] + t[4, at])
            out[at] = np.sqrt(t[0, at] + t[7, at] + _THREE * (t[1, at] + t[6, at]) + inner)


@step
def orientation_planes(grey: np.ndarray, columns: int) -> np.ndarray:
    """(2·rows + 8, 2·columns + 8) grey to (columns, rows, 8) roots of pooled gradient strength.

    Each plane is smoothed with the tent 1 3 5 7 7 5 3 1 and sampled at every other pixel.
    """
    rows, width = len(grey) // 2 - 4, 2 * columns + 6
    gradients, pending = workspace(4, width, grey), workspace(8 * 3, width, grey)
    band, lines = workspace(8 * _BAND, width, grey), workspace(width, 8 * _BAND, grey)
    pooled = np.empty((columns, 8 * rows), np.float32)
    for row in range(-3, rows):
        for half in range(2):
            y, gx, gy = 2 * row + 7 + half, gradients[2 * half], gradients[2 * half + 1]
            above, here, below = grey[y - 1], grey[y], grey[y + 1]
            for x in range(width):
                gx[x], gy[x] = here[x + 2] - here[x], below[x + 1] - above[x + 1]
        at = 8 * (max(row, 0) % _BAND)
        for plane in range(8):
            _pool_down(gradients, plane, pending[3 * plane :], band[at + plane])
        if at + 8 == len(band) or row == rows - 1:
            transpose(band[: at + 8], lines)
            _pool_across(lines, pooled, 8 * row - at, at + 8)
    return pooled.reshape(columns, rows, 8)


@kernel
def root_histograms(roots: np.ndarray, centres: np.ndarray, level: int, values: np.ndarray) -> None:
    """Bytes of √(h / (Σh + FLAT)) for the patches of one `level`, from its planes' roots."""
    patch = np.empty(128, np.float32)
    for point in range(len(centres)):
        if centres[point, 0] != level:
            continue
        for cell in range(16):
            x = cell_sample(centres[point, 1], cell % 4, roots.shape[0])
            y = cell_sample(centres[point, 2], cell // 4, roots.shape[1])
            for plane in range(8):
                patch[8 * cell + plane] = roots[x, y, plane]
        total = FLAT
        for at in range(128):
            total += patch[at] * patch[at]
        scale, row = FULL_SCALE / np.sqrt(total), values[point]
        for at in range(128):
            row[at] = np.int32(np.minimum(patch[at] * scale + _HALF, np.float32(255)))


@exact_kernel
def dense_sift(grey: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """Fill (patches, 128) `values` from (height, width, 1) pixels."""
    plane, width = plane_of(grey, 0), grey.shape[1]
    grids, centres = lay_out(places, width, len(grey))
    for level in range(len(grids)):
        columns, rows = grids[level]
        plane, width = reduced(plane, width, 2 * columns, 2 * rows)
        fine = smoothed(resized(plane, width, 2 * columns, 2 * rows, True), 2 * columns, _BLUR, 4)
        root_histograms(orientation_planes(fine, columns), centres, level, values)

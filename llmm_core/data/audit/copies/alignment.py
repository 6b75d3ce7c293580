"""Laying one thumbnail on another, and measuring how far their detail then differs.

Only the disc inside each thumbnail counts: turning a picture fills its corners with anything.
"""

from functools import cache

import numpy as np

from llmm_core.data.audit.copies.thumbnails import blurred, sampled, stacks, unit
from llmm_core.data.audit.fingerprint import COLOUR_SIDE, SIDE
from llmm_core.threads import map_threads

_DISC = 0.47 * SIDE
#: Coarse to fine: the side worked at, the steps taken, and the difference at which to give up.
_LEVELS = ((SIDE // 4, 6, 0.7), (SIDE // 2, 4, 0.55))
_IDENTITY = np.array([1, 1j, 0], np.complex64)
_ROUGHLY = np.array([0.3, 0.3, 4])
_DRAGGED = 0.15
_BURNT_OUT = 248
_LEAST_OVERLAP = 0.3
_MOST_ZOOM = 2.2
_MOST_STRETCH = 2.0
#: Detail fainter than this many grey levels may be noise, and counts for less.
_NOISE = 1.5
_CLEAR_COLOUR = 8
_COLOUR_AGREEMENT = 0.6

COMPARISON = np.dtype(
    [
        # 1 − the correlation of the detail: 0 for the same picture, 1 for unrelated ones…
        ("difference", np.float32),
        # …and about the same for the worst spot, and for the better half of the detail.
        ("worst", np.float32),
        ("median", np.float32),
        # The share of the compared area that has detail, and that of the emptier picture's rim.
        ("detail", np.float32),
        ("rim", np.float32),
        # The compared share of the picture that shows more.
        ("overlap", np.float32),
        # In pixels: how far the centre moves, and the rim by zooming, turning and mirroring.
        ("shift", np.float32),
        ("turn", np.float32),
        ("recoloured", bool),
    ]
)


def compare(
    greys: np.ndarray, colours: np.ndarray, pairs: np.ndarray, maps: np.ndarray
) -> np.ndarray:
    """A `COMPARISON` for each of the (pairs, 2), starting from its rough map in `Proposals`."""
    parts = map_threads(
        lambda part: _compare(greys[pairs[part].T], colours[pairs[part].T], maps[part]),
        stacks(len(pairs)),
    )
    return np.concatenate([np.zeros(0, COMPARISON), *parts])


def _compare(greys: np.ndarray, colours: np.ndarray, maps: np.ndarray) -> np.ndarray:
    result = np.ones(len(maps), COMPARISON)
    standing = (np.abs(maps - _IDENTITY) < _ROUGHLY).all(axis=1)
    rows = np.arange(len(maps))
    for side, steps, hopeless in _LEVELS:
        maps, difference = _refined(greys[:, rows], maps, side, steps)
        hopeful = (difference < hopeless) & _plausible(maps)
        rows, maps = rows[hopeful], maps[hopeful]
        if not len(rows):
            break
    else:
        result[rows] = _measured(greys[:, rows], colours[:, rows], maps)
    # A large subject can drag the alignment off a background that has not moved.
    if len(rows := np.flatnonzero(standing & (result["difference"] > _DRAGGED))):
        unmoved = _measured(greys[:, rows], colours[:, rows], np.tile(_IDENTITY, (len(rows), 1)))
        better = unmoved["median"] < result["median"][rows]
        result[rows[better]] = unmoved[better]
    return result


@cache
def _grid(side: int) -> np.ndarray:
    """(3, side²): x, y and 1 for the pixels of a thumbnail reduced to `side`."""
    y, x = (np.indices((side, side)).reshape(2, -1) - (side - 1) / 2) * SIDE / side
    return np.stack([x, y, np.ones_like(x)]).astype(np.float32)


def _mapped(maps: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the first's pixels lie in the second, and whether they lie in both discs."""
    grid = _grid(side)
    places = maps @ grid.astype(np.complex64)
    return places, (np.abs(places) < _DISC) & (np.hypot(grid[0], grid[1]) < _DISC)


def _plausible(maps: np.ndarray) -> np.ndarray:
    across, down = maps[:, 0], maps[:, 1]
    turning, mirroring = np.abs(across - 1j * down) / 2, np.abs(across + 1j * down) / 2
    longest, shortest = turning + mirroring, np.abs(turning - mirroring)
    overlap = _mapped(maps, SIDE // 4)[1].mean(axis=1) * SIDE**2 / (np.pi * _DISC**2)
    return (
        (longest < np.minimum(_MOST_ZOOM, _MOST_STRETCH * shortest))
        & (shortest > 1 / _MOST_ZOOM)
        & (overlap * np.maximum(1, longest * shortest) > _LEAST_OVERLAP)
    )


def _evened(detail: np.ndarray, sigma: float) -> np.ndarray:
    """With the same contrast everywhere, so that one strong outline cannot outweigh the rest."""
    return detail / np.sqrt(blurred(detail**2, sigma) + _NOISE**2)


def _refined(
    greys: np.ndarray, maps: np.ndarray, side: int, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Better affine maps, by inverse compositional Lucas–Kanade, and the difference left."""
    count, grid, pixel = len(maps), _grid(side), SIDE / side
    # The second is laid on the first before it is filtered, so that both show the same detail.
    first, second = blurred(greys[0], 0.7 * pixel, side), blurred(greys[1], 0.3 * pixel)
    second = sampled(second, _mapped(maps, 2 * side)[0]).reshape(count, 2 * side, 2 * side)
    small = np.concatenate([first, blurred(second, 1.27, side)])
    inside = _mapped(maps, side)[1]
    first, second = np.split(_evened(small - blurred(small, 2.0), 2.0), 2)
    down, across = (slope.reshape(count, 1, -1) for slope in np.gradient(first, pixel, axis=(1, 2)))
    jacobian = np.concatenate([across * grid, down * grid], axis=1)
    jacobian *= inside[:, None]
    hessian = jacobian @ jacobian.transpose(0, 2, 1)
    # Damped, for pictures such as stripes and discs that leave some direction open.
    inverse = np.linalg.inv(hessian * (1 + 0.01 * np.eye(6)) + 1e-3 * np.eye(6)).astype(np.float32)
    first = first.reshape(count, -1)
    better = np.tile(_IDENTITY, (count, 1))
    for step in range(steps + 1):
        laid = sampled(second, better @ (grid / pixel).astype(np.complex64))
        if step < steps:
            error = (laid - first) * inside
            # What only one of the two shows must not pull.
            error /= 1 + error**2 / 2
            change = (inverse @ (jacobian @ error[..., None]))[..., 0]
            better -= _linear(better, change[:, :3], change[:, 3:])
    composed = _linear(maps, better.real, better.imag)
    composed[:, 2] += maps[:, 2]
    return composed, 1 - _cosine(first * inside, laid * inside)


def _linear(maps: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each map, without its shift, applied to its row of `x` and `y`."""
    return maps[:, :1] * x + maps[:, 1:2] * y


def _cosine(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.vecdot(one, other) / np.sqrt(np.vecdot(one, one) * np.vecdot(other, other) + 1e-6)


def _details(greys: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The evened detail inside `mask`, at half the size, and where it is valid."""
    weight = blurred(mask, 1.1, SIDE // 2)
    valid = weight > 0.9
    fine = blurred(greys * mask, 1.1, SIDE // 2)
    surround = blurred(fine, 1.0) * weight / (blurred(weight, 1.0) + 1e-6)
    return _evened((fine - surround) * valid, 1.5), valid


def _measured(greys: np.ndarray, colours: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The `COMPARISON` of aligned pairs. Both are filtered in the first's frame, hence alike."""
    count = len(maps)
    places, inside = _mapped(maps, SIDE)
    laid = sampled(greys[1].astype(np.float32), places).reshape(greys[0].shape)
    lost = _burnt_out(greys[0], laid) | _burnt_out(laid, greys[0])
    mask = (inside.reshape(laid.shape) & ~lost).astype(np.float32)
    (one, valid), (other, _) = _details(greys[0], mask), _details(laid, mask)
    apart = blurred((one - other) ** 2 / 2, 1.2, SIDE // 4).reshape(count, -1)
    energy = blurred((one**2 + other**2) / 2, 1.2, SIDE // 4).reshape(count, -1)
    detailed = energy > 0.3
    ranked = np.sort(np.where(detailed, apart / (energy + 1e-6), 1), axis=1)
    across, down, shift = maps.T
    area = np.abs((across.conj() * down).imag)

    result = np.empty(count, COMPARISON)
    result["difference"] = 1 - _cosine(one.reshape(count, -1), other.reshape(count, -1))
    result["worst"] = apart.max(axis=1)
    result["median"] = ranked[np.arange(count), detailed.sum(axis=1) // 2]
    result["detail"] = 4 * energy.sum(axis=1) / np.maximum(valid.sum(axis=(1, 2)), 1)
    result["rim"] = np.minimum(*map(_rim_detail, greys))
    result["overlap"] = inside.sum(axis=1) / (np.pi * _DISC**2) * np.minimum(1, area)
    result["recoloured"] = _recoloured(colours, maps)
    result["shift"] = np.abs(shift)
    result["turn"] = _DISC * np.maximum(np.abs(across - 1), np.abs(down - 1j))
    return result


def _burnt_out(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where brightening may have turned the light parts of `other` into the white of `one`."""
    light = other > other.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    return (one > _BURNT_OUT) & light & (other < _BURNT_OUT - 10)


def _rim_detail(greys: np.ndarray) -> np.ndarray:
    """The share of the frame's outermost pixels at which there is detail."""
    fine = blurred(greys, 1.1, SIDE // 2)
    rim = np.pad(np.zeros((SIDE // 2 - 4,) * 2, bool), 2, constant_values=True)
    return (np.abs(fine - blurred(fine, 1.0))[:, rim] > _NOISE / 2).mean(axis=1)


def _recoloured(colours: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Whether both have colours, and other ones: one shape in red and in green is two pictures."""
    places, inside = _mapped(maps, COLOUR_SIDE)
    laid = sampled(colours[1], places * COLOUR_SIDE / SIDE)
    both = np.stack([colours[0].reshape(laid.shape), laid]) * inside[..., None]
    hues = (both - both.mean(axis=-1, keepdims=True)).reshape(2, len(maps), -1)
    coloured = (np.abs(hues).max(axis=-1) > _CLEAR_COLOUR).all(axis=0)
    return coloured & (np.vecdot(*unit(hues)) < _COLOUR_AGREEMENT)

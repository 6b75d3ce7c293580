"""Pillow's and OpenCV's scaling in standard operators, with the same rounding at every step.

ONNX's own `Resize` will not do. A network with 8-bit activations answers a change of one grey level
in a few pixels with other roundings throughout, which can move a probability by 0.08.

Arrays are (height, width, channels), and a size is a pair of int64 values: height, then width.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from llmm_core.portable.graph import Value

Size: TypeAlias = tuple[Value, Value]

#: OpenCV interpolates bytes with weights that are whole multiples of one over this.
_FIXED_ONE = 2048
#: OpenCV leaves out a pixel of which a mean would cover less than this.
_SLIVER = 1e-3
_CUBIC = -0.75


class Taps(NamedTuple):
    """Both are (taps, new length): which entries of an axis each new entry sums, and how much."""

    indices: Value
    weights: Value

    def terms(self, array: Value, axis: int, dtype: type) -> Value:
        """The products, with a new axis of taps before `axis`."""
        weights = self.weights.expanded(*range(2, 4 - axis))
        return array.take(self.indices, axis).astype(dtype) * weights

    def applied(self, array: Value, axis: int, *, backwards: bool = False) -> Value:
        """In float32. A running sum fixes the order of the additions, and so their rounding."""
        sums = self.terms(array, axis, np.float32).then("CumSum", axis, reverse=int(backwards))
        return sums.take(0 if backwards else -1, axis)


def sides_of(array: Value) -> Size:
    return array.length(0), array.length(1)


def scaled(image: Value, size: Size) -> Value:
    """The bytes that `ImageSettings.open` makes of a file with these pixels."""
    factor = (image.length(0) // size[0]).at_most(image.length(1) // size[1]) // 2
    image = image.graph.choose(factor > 1, lambda: _reduced(image, factor), lambda: image)
    return _resized(image, size).reshape(*size, 3)


def _reduced(image: Value, factor: Value) -> Value:
    """Pillow's `reduce`: the mean of each square. Those at the far edges may be cut short."""
    lengths = sides_of(image)
    rows, columns = ((length + factor - 1) // factor for length in lengths)
    edges = image.graph.vector(
        0, 0, 0, rows * factor - lengths[0], columns * factor - lengths[1], 0
    )
    sums = _block_sums(image.then("Pad", edges), (rows, columns)).astype(np.int64)
    high, wide = (
        (length - count.indices() * factor).at_most(factor)
        for length, count in zip(lengths, (rows, columns), strict=True)
    )
    areas = high.expanded(1, 2) * wide.expanded(1)
    # For whole squares of side 3 and 5, Pillow multiplies by an inverse that is a little low.
    low = areas.equals(factor * factor) & (factor - 4).then("Abs").equals(1)
    return ((sums + areas // 2 - low.astype(np.int64)) // areas).astype(np.uint8)


def _block_sums(image: Value, size: Size) -> Value:
    """float32, for a picture whose sides are multiples of `size`."""
    strips = image.reshape(size[0], -1, image.length(1) * 3).astype(np.float32).sum(1)
    return strips.reshape(*size, -1, 3).sum(2)


def _resized(image: Value, size: Size) -> Value:
    """`llmm_core.data.images.scaling.resized`, with the four ways that OpenCV has for it."""
    (height, width), (rows, columns), choose = sides_of(image), size, image.graph.choose

    def shrunk() -> Value:
        whole = (height % rows + width % columns).equals(0)
        return choose(whole, lambda: _block_means(image, size), lambda: _area_means(image, size))

    shrinks = rows * columns < height * width
    both_shrink = (height - rows).at_most(width - columns) > -1
    return choose(both_shrink, shrunk, lambda: _interpolated(image, size, by_area=shrinks))


def _block_means(image: Value, size: Size) -> Value:
    high, wide = image.length(0) // size[0], image.length(1) // size[1]
    means = _block_sums(image, size) * (high * wide).astype(np.float32).then("Reciprocal")
    # Only in halving does a tie go upwards, and not to the even number.
    halving = (high.equals(2) & wide.equals(2)).astype(np.float32)
    return (means + halving / 8).then("Round").astype(np.uint8)


def _area_means(image: Value, size: Size) -> Value:
    for axis in (1, 0):
        image = _area_taps(image.length(axis), size[axis]).applied(image, axis)
    return image.then("Round").astype(np.uint8)


def _area_taps(length: Value, new: Value) -> Taps:
    step, end = _step(length, new), length.astype(np.float64)
    starts = new.indices().astype(np.float64) * step
    offsets = (length // new + 2).indices().astype(np.float64).expanded(1)
    pixels = starts.then("Floor") + offsets
    covered = (pixels + 1).at_most(starts + step).at_most(end) - pixels.at_least(starts)
    weights = covered * (covered > _SLIVER).astype(np.float64) / step.at_most(end - starts)
    return Taps(_inside(pixels, length), weights.astype(np.float32))


def _interpolated(image: Value, size: Size, by_area: Value) -> Value:
    """Linearly, in OpenCV's integers."""
    down, across = (_linear_taps(image.length(at), size[at], by_area, at) for at in (0, 1))
    rows = across.terms(image, 1, np.int32).sum(1) // 16
    return (((down.terms(rows, 0, np.int32) // 2**16).sum(0) + 2) // 4).astype(np.uint8)


def _linear_taps(length: Value, new: Value, by_area: Value, axis: int) -> Taps:
    first, share = _between(length, new)
    places = new.indices().astype(np.float64)
    under = (places * _step(length, new)).then("Floor")
    beyond = (places + 1 - (under + 1) * _zoom(length, new)).astype(np.float32).at_least(0)
    first = first.replaced(by_area, under.astype(np.float32))
    share = share.replaced(by_area, beyond - beyond.then("Floor"))
    if axis == 1:
        share = share * ((first > -1) & (first < (length - 1).astype(np.float32))).astype("f4")
    weights = (_stacked(1 - share, share) * _FIXED_ONE).then("Round").astype(np.int32)
    return Taps(_inside(first + np.arange(2)[:, None], length), weights)


def bicubic(grid: Value, size: Size) -> Value:
    """OpenCV's `INTER_CUBIC`, for float32."""
    grid = _cubic_taps(grid.length(1), size[1]).applied(grid, 1)
    return _cubic_taps(grid.length(0), size[0]).applied(grid, 0, backwards=True)


def _cubic_taps(length: Value, new: Value) -> Taps:
    """Keys's kernel."""
    (first, x), a = _between(length, new), _CUBIC
    before = ((a * (x + 1) - 5 * a) * (x + 1) + 8 * a) * (x + 1) - 4 * a
    left, right = (((a + 2) * t - (a + 3)) * t * t + 1 for t in (x, 1 - x))
    weights = _stacked(before, left, right, 1 - before - left - right)
    return Taps(_inside(first + np.arange(-1, 3)[:, None], length), weights)


def blurred(grid: Value, kernel: np.ndarray) -> Value:
    """OpenCV's separable filter, for float32 and a (taps, 1) kernel. The edges are mirrors."""
    offsets = np.arange(len(kernel))[:, None] - len(kernel) // 2
    for axis, length in enumerate(sides_of(grid)):
        period = (2 * length - 2).at_least(1)
        places = (length.indices() + offsets) % period
        grid = Taps(places.at_most(period - places), grid.alike(kernel)).applied(grid, axis)
    return grid


def _between(length: Value, new: Value) -> tuple[Value, Value]:
    """float32: the old centre at or before each new one, and the distance from it."""
    centres = ((new.indices().astype(np.float64) + 0.5) * _step(length, new) - 0.5).astype("f4")
    first = centres.then("Floor")
    return first, centres - first


def _zoom(length: Value, new: Value) -> Value:
    return new.astype(np.float64) / length.astype(np.float64)


def _step(length: Value, new: Value) -> Value:
    """length / new, rounded as OpenCV rounds it."""
    return _zoom(length, new).then("Reciprocal")


def _inside(places: Value, length: Value) -> Value:
    return places.astype(np.int64).at_least(0).at_most(length - 1)


def _stacked(*rows: Value) -> Value:
    return rows[0].graph.add("Concat", *(row.expanded(0) for row in rows), axis=0)

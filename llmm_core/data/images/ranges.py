"""The values that a picture spans, without those of faulty pixels and of areas without data."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

_BAND_VALUES = 1 << 18
#: Scanners and maps fill what they did not measure with numbers such as -2000, -9999 or -3e38.
_HIGHEST_NEGATIVE_FILL = -2000
_LOWEST_FLOAT_FILL = 1e30


class Range(NamedTuple):
    """Both are ints or both are floats, as the pixels are."""

    low: float
    high: float


def union(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(min(lows), max(highs))


def row_bands(values: np.ndarray, overlap: int = 0) -> Iterator[slice]:
    """Rows that are few enough to be worked on without a large copy."""
    rows = max(8, _BAND_VALUES // values[0].size)
    return (slice(top, top + rows + overlap) for top in range(0, len(values) - overlap, rows))


def whole_range(values: np.ndarray) -> Range:
    """Of all finite `values`, (rows, columns) or (rows, columns, channels)."""
    zero = values.dtype.type(0).item()
    return _extremes(_finite_bands(values)) or Range(zero, zero)


def content_range(values: np.ndarray) -> Range:
    """Like `whole_range`, but without stuck pixels and fill values."""
    found = _without_specks(values, whole_range(values))
    return _without_fill(values, found)


def _without_specks(values: np.ndarray, whole: Range) -> Range:
    """A value is a speck if it lies far beyond all that a block of 2×2 pixels reaches together."""
    solid = _solid_range(values)
    if not solid.low < solid.high:
        return whole
    span = solid.high - solid.low
    least = solid.low - max(span, abs(solid.low))
    most = solid.high + max(span, abs(solid.high))
    if least <= whole.low and whole.high <= most:
        return whole
    least, most = max(least, whole.low), min(most, whole.high)
    return _extremes(b[(b >= least) & (b <= most)] for b in _finite_bands(values)) or whole


def _solid_range(values: np.ndarray) -> Range:
    low, high = math.inf, -math.inf
    for band in _finite_bands(values, overlap=1):
        tops, bottoms = np.maximum(band[1:], band[:-1]), np.minimum(band[1:], band[:-1])
        low = min(low, np.fmin.reduce(np.maximum(tops[:, 1:], tops[:, :-1]), None).item())
        high = max(high, np.fmax.reduce(np.minimum(bottoms[:, 1:], bottoms[:, :-1]), None).item())
    return Range(low, high)


def _without_fill(values: np.ndarray, found: Range) -> Range:
    """A fill value is a customary one, three times as far from the others as they span."""
    top = _LOWEST_FLOAT_FILL if values.dtype.kind == "f" else np.iinfo(values.dtype).max
    if found.low == 0 or found.low <= _HIGHEST_NEGATIVE_FILL:
        found = _without_end(values, found, found.low)
    return _without_end(values, found, found.high) if found.high >= top else found


def _without_end(values: np.ndarray, found: Range, end: float) -> Range:
    other_end = found.high if end == found.low else found.low
    near, far = sorted((end, type(end)(end / 4 + other_end * 0.75)))
    if any(((band > near) & (band < far)).any() for band in _finite_bands(values)):
        return found
    others = (b[(b != end) & (b >= found.low) & (b <= found.high)] for b in _finite_bands(values))
    rest = _extremes(others)
    return rest if rest and rest.low < rest.high else found


def _finite_bands(values: np.ndarray, overlap: int = 0) -> Iterator[np.ndarray]:
    """With NaN, which comparisons and `fmax` pass over, in the place of infinity."""
    for rows in row_bands(values, overlap):
        band = values[rows]
        if band.dtype.kind == "f" and (infinite := np.isinf(band)).any():
            band = np.where(infinite, np.nan, band)
        yield band


def _extremes(parts: Iterable[np.ndarray]) -> Range | None:
    ranges = [
        Range(np.fmin.reduce(part, None).item(), np.fmax.reduce(part, None).item())
        for part in parts
        if part.size
    ]
    ranges = [each for each in ranges if not math.isnan(each.low)]
    return union(ranges) if ranges else None

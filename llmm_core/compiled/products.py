"""The matrix product inside kernels, for blocks that are already in the cache.

On most processors BLAS first copies both factors into a layout of its own, which at these sizes
can take as long as the product. Here a tile of the result stays in registers. Every entry is summed
in the same order, so it does not depend on its neighbours. All matrices are in C order.

Tiles are laid out for x86 with AVX2 or AVX-512, and for 64-bit ARM. Other processors get plain
loops. `benchmarks/products.py` measures both against BLAS.
"""

import platform
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils

from llmm_core.compiled import step
from llmm_core.compiled.simd import Matrix, fused, intrinsic, spread


def _target_features() -> str:
    """Those that numba compiles for, such as "+avx2,-avx512f". Only the speed depends on them."""
    if (asked := getattr(config, "CPU_FEATURES", None)) is not None:
        return str(asked)
    try:
        return binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on every system.
        return ""


_FEATURES = _target_features()
_TILED = "+avx2" in _FEATURES or platform.machine().lower() in ("aarch64", "arm64")
#: A tile is two vectors wide, and fills half of the registers.
_ROWS, _LANES = (8, 16) if "+avx512f" in _FEATURES else (4, 8)
CACHE_LINE = 64
_AHEAD = 32


@step
def padded(columns: int) -> int:
    """The least width of a right factor or a result that has so many `columns`."""
    return -(-columns // _LANES) * _LANES


@step
def workspace(rows: int, columns: int, like: np.ndarray) -> np.ndarray:
    """(rows, `padded(columns)`) zeros that begin at a cache line, so no vector straddles two."""
    size = rows * padded(columns)
    room = np.zeros(size + CACHE_LINE, like.dtype)
    start = -np.intp(room.ctypes.data) % CACHE_LINE // like.itemsize
    return room[start : start + size].reshape(rows, padded(columns))


@step
def _multiply_by_tiles(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, size: tuple[int, int, int], add: bool
) -> None:
    rows, depth, columns = size
    for row in range(0, rows, _ROWS):
        for column in range(0, columns, 2 * _LANES):
            if columns - column > _LANES:
                _whole_tile(a, b, out, row, rows - 1, column, depth, add)
            else:
                _half_tile(a, b, out, row, rows - 1, column, depth, add)


@step
def _multiply_plainly(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, size: tuple[int, int, int], add: bool
) -> None:
    rows, depth, columns = size
    fours = depth - depth % 4
    for row in range(rows):
        sums = out[row]
        if not add:
            for column in range(padded(columns)):
                sums[column] = 0
        # Four terms at a time, so that a sum is read and written less often.
        for at in range(0, fours, 4):
            a0, a1, a2, a3 = a[row, at], a[row, at + 1], a[row, at + 2], a[row, at + 3]
            b0, b1, b2, b3 = b[at], b[at + 1], b[at + 2], b[at + 3]
            for column in range(padded(columns)):
                total = sums[column] + a0 * b0[column] + a1 * b1[column]
                sums[column] = total + a2 * b2[column] + a3 * b3[column]
        for at in range(fours, depth):
            a0, b0 = a[row, at], b[at]
            for column in range(padded(columns)):
                sums[column] += a0 * b0[column]


#: out[:m, :n] = a[:m, :k] · b[:k, :n] for `size` (m, k, n) or, with `add`, out += that.
multiply = _multiply_by_tiles if _TILED else _multiply_plainly


@step
def transpose(source: np.ndarray, out: np.ndarray) -> None:
    """out[:, :n] = source[:, : len(out)].T for its n rows. The last repeats up to `padded(n)`."""
    last, length = len(source) - 1, len(out)
    if length < _LANES or not _TILED:
        for at in range(length):
            for row in range(padded(len(source))):
                out[at, row] = source[min(row, last), at]
        return
    for row in range(0, len(source), _LANES):
        for at in range(0, length, _LANES):
            _transpose_square(source, out, row, last, min(at, length - _LANES))


def _tile_of(lanes: int) -> Callable[..., None]:
    @intrinsic
    def tile(
        _: Any, a: Any, b: Any, out: Any, row: Any, last: Any, column: Any, depth: Any, add: Any
    ) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
            left, right, result = Matrix.each(context, builder, (a, b, out), values)
            row, last, column, depth, add = values[3:]
            zeros = ir.VectorType(result.element, lanes)(None)
            rows = _rows_from(builder, row, last, _ROWS)
            sums = {own: cgutils.alloca_once_value(builder, zeros) for own in rows}
            with builder.if_then(add):
                for own, total in sums.items():
                    builder.store(result.load(own, column, lanes), total)
            with cgutils.for_range(builder, depth) as loop:
                line = right.load(loop.index, column, lanes)
                for own, total in sums.items():
                    factor = spread(builder, builder.load(left.address(own, loop.index)), lanes)
                    builder.store(fused(builder, factor, line, builder.load(total)), total)
            for own, total in sums.items():
                result.store(own, column, builder.load(total))

        return types.void(a, b, out, *[types.intp] * 4, types.boolean), generate

    return tile


_whole_tile, _half_tile = _tile_of(2 * _LANES), _tile_of(_LANES)


@intrinsic
def _transpose_square(_: Any, source: Any, out: Any, row: Any, last: Any, at: Any) -> Any:
    """Interleaving the upper and lower half of n rows, log₂ n times, transposes them."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        given, result = Matrix.each(context, builder, (source, out), values)
        row, last, at = values[2:]
        rows = _rows_from(builder, row, last, _LANES)
        lines = [given.load(own, at, _LANES) for own in rows]
        # The processor does not foresee reads that jump from row to row.
        for own in rows:
            given.prefetch(builder.add(own, own.type(_AHEAD)), at)
        interleaved = np.arange(2 * _LANES).reshape(2, -1).T.reshape(2, -1)
        masks = [ir.VectorType(ir.IntType(32), _LANES)(half) for half in interleaved.tolist()]
        for _ in range(_LANES.bit_length() - 1):
            pairs = zip(lines[: _LANES // 2], lines[_LANES // 2 :], strict=True)
            lines = [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        for offset, line in enumerate(lines):
            result.store(builder.add(at, at.type(offset)), row, line)

    return types.void(source, out, *[types.intp] * 3), generate


def _rows_from(builder: Any, first: Any, last: Any, count: int) -> list[Any]:
    """Rows after the `last` repeat it, which spares a second version for the edge."""
    rows = (builder.add(first, first.type(offset)) for offset in range(count))
    return [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]

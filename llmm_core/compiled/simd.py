"""The inner steps that numba does not vectorise well by itself, written as LLVM vectors.

LLVM lays such a vector over whatever registers the processor has.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# An intrinsic is called without its first parameter, which type checkers cannot know.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


class Matrix:
    """Generates the reads and writes of a float matrix in C order. Nothing is bounds-checked."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        assert kind.ndim == 2 and kind.layout == "C" and isinstance(kind.dtype, types.Float)
        array = context.make_array(kind)(context, builder, value)
        self._builder, self._data, self._align = builder, array.data, kind.dtype.bitwidth // 8
        self.element = context.get_data_type(kind.dtype)
        self.width = builder.extract_value(array.shape, 1)

    @classmethod
    def each(cls, context: Any, builder: Any, kinds: Any, values: Any) -> list["Matrix"]:
        """The matrices that an intrinsic's arguments begin with."""
        return [cls(context, builder, *pair) for pair in zip(kinds, values, strict=False)]

    def address(self, row: Any, column: Any) -> Any:
        start = self._builder.gep(self._data, [self._builder.mul(row, self.width)])
        return self._builder.gep(start, [column])

    def load(self, row: Any, column: Any, lanes: int) -> Any:
        return self._builder.load(self._vector(row, column, lanes), align=self._align)

    def store(self, row: Any, column: Any, vector: Any) -> None:
        self._builder.store(vector, self._vector(row, column, vector.type.count), self._align)

    def prefetch(self, row: Any, column: Any) -> None:
        """Ask for a value that will soon be read. It may lie beyond the matrix."""
        _prefetch(self._builder, self.address(row, column))

    def _vector(self, row: Any, column: Any, lanes: int) -> Any:
        kind = ir.VectorType(self.element, lanes)
        return self._builder.bitcast(self.address(row, column), kind.as_pointer())


def _prefetch(builder: Any, address: Any) -> None:
    word, pointer = ir.IntType(32), cgutils.voidptr_t
    kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [builder.bitcast(address, pointer), word(0), word(2), word(1)])


@intrinsic
def prefetch(_typing: Any, array: Any, at: Any) -> Any:
    """Ask for the value at a flat index of an array in C order, which will soon be read."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        _prefetch(builder, builder.gep(data, [values[1]]))

    return types.void(array, types.intp), generate


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """A vector that holds `value` in every lane."""
    empty, index = ir.VectorType(value.type, lanes)(ir.Undefined), ir.IntType(32)
    first = builder.insert_element(empty, value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes)(None))


def fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in one instruction where there is one."""
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


@intrinsic
def add_row(_typing: Any, target: Any, to: Any, factor: Any, source: Any, row: Any) -> Any:
    """target[to] += factor · source[row], over the narrower of the two.

    Rows are a few dozen values, too short for the set-up of a compiled loop to pay. This takes
    them 16, then 8, then 1 at a time.
    """

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        into = Matrix(context, builder, target, values[0])
        out_of = Matrix(context, builder, source, values[3])
        to, factor, row, index = values[1], values[2], values[4], into.width.type
        narrower = builder.icmp_signed("<", into.width, out_of.width)
        start, width = index(0), builder.select(narrower, into.width, out_of.width)
        for lanes in (16, 8, 1):
            factors, stop = spread(builder, factor, lanes), builder.and_(width, index(-lanes))
            with cgutils.for_range_slice(builder, start, stop, index(lanes)) as (at, _):
                new, old = out_of.load(row, at, lanes), into.load(to, at, lanes)
                into.store(to, at, fused(builder, factors, new, old))
            start = stop

    return types.void(target, types.intp, target.dtype, source, types.intp), generate


@intrinsic
def _float_from_bits(_typing: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.FloatType())

    return types.float32(types.int32), generate


def decay(x: float) -> float:
    """exp(x) for x ≤ 0. In compiled float32 code it is a polynomial, good to 1e-6, never 0."""
    return math.exp(x)


_LOG2_E = np.float32(math.log2(math.e))
_C0, _C1, _C2, _C3, _C4, _C5, _C6 = (
    np.float32(math.log(2) ** power / math.factorial(power)) for power in range(7)
)


@extending.overload(decay, jit_options={"fastmath": True}, inline="always")
def _compiled_decay(x: Any) -> Callable[[Any], Any]:
    def exact(x: Any) -> Any:
        return math.exp(x)

    def polynomial(x: Any) -> Any:
        # Stopping at 2⁻⁶⁰ keeps later products clear of slow subnormal numbers.
        power = max(x * _LOG2_E, np.float32(-60))
        whole = np.rint(power)
        f = power - whole
        fraction = _C0 + f * (_C1 + f * (_C2 + f * (_C3 + f * (_C4 + f * (_C5 + f * _C6)))))
        return fraction * _float_from_bits(np.int32((np.int32(whole) + 127) << 23))

    return polynomial if x == types.float32 else exact

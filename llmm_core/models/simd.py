"""The two inner steps that numba does not vectorise well by itself."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

# An intrinsic is called without its first parameter, which type checkers cannot know.
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic


@_intrinsic
def add_row(_typing: Any, target: Any, to: Any, factor: Any, source: Any, row: Any) -> Any:
    """target[to] += factor · source[row], for C-ordered matrices of one float type.

    Rows are a few dozen values, too short for the set-up of a compiled loop to pay. This takes
    them 16, then 8, then 1 at a time, as whatever vectors the processor has.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into = context.make_array(target)(context, builder, values[0])
        out_of = context.make_array(source)(context, builder, values[3])
        length = builder.extract_value(out_of.shape, 1)
        first_in = builder.gep(into.data, [builder.mul(values[1], length)])
        first_out = builder.gep(out_of.data, [builder.mul(values[4], length)])
        start, align = length.type(0), target.dtype.bitwidth // 8
        for lanes in (16, 8, 1):
            vector = ir.VectorType(values[2].type, lanes)
            single = builder.insert_element(vector(ir.Undefined), values[2], ir.IntType(32)(0))
            spread = builder.shuffle_vector(
                single, single, ir.VectorType(ir.IntType(32), lanes)(None)
            )
            stop = builder.and_(length, length.type(-lanes))
            with cgutils.for_range_slice(builder, start, stop, length.type(lanes)) as (at, _):
                old, new = (
                    builder.bitcast(builder.gep(first, [at]), vector.as_pointer())
                    for first in (first_in, first_out)
                )
                product = builder.fmul(spread, builder.load(new, align=align), flags=["contract"])
                total = builder.fadd(builder.load(old, align=align), product, flags=["contract"])
                builder.store(total, old, align=align)
            start = stop

    return types.void(target, types.intp, target.dtype, source, types.intp), generate


@_intrinsic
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


@overload(decay, jit_options={"fastmath": True}, inline="always")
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

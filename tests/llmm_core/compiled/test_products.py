import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmm_core.compiled.products import multiply, transpose, workspace

SIZES = st.integers(1, 70)


@numba.njit
def by_kernel(a, b, start):
    """start + a · bᵀ, in arrays that have a guard row and a guard column."""
    (rows, depth), columns = a.shape, len(b)
    right, out = workspace(depth, columns, a), workspace(rows + 1, columns + 32, a)
    for row in range(rows):
        for column in range(columns):
            out[row, column] = start
    transpose(b, right)
    multiply(a, right, out, (rows, depth, columns), start > 0)
    return out


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@given(rows=SIZES, depth=SIZES, columns=SIZES, start=st.sampled_from([-1, 3]))
def test_a_product_of_any_size_equals_numpys(dtype, rows, depth, columns, start):
    a, b = (np.random.default_rng(n).normal(size=(n, depth)).astype(dtype) for n in (rows, columns))
    out = by_kernel(a, b, start)
    np.testing.assert_allclose(out[:rows, :columns], max(start, 0) + a @ b.T, atol=1e-4)
    assert not out[rows].any() and not out[:, -16:].any()
    assert out.ctypes.data % 64 == 0
    # An entry does not depend on its neighbours, to the last bit.
    assert by_kernel(a[-1:], b[-1:], start)[0, 0] == out[rows - 1, columns - 1]


@pytest.mark.skipif("NUMBA_CPU_NAME" in os.environ, reason="the processor is chosen already")
@pytest.mark.parametrize("machine", ["riscv64", "arm64"])
def test_the_paths_of_other_processors_give_the_same_products(machine):
    """Plain loops, and ARM's tiles, compiled for this kind of processor without extensions."""
    script = """
import hypothesis, numba, platform, runpy, sys
hypothesis.settings.register_profile("own", deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("own")
platform.machine = lambda: sys.argv[2]
tests = runpy.run_path(sys.argv[1])
assert (tests["multiply"].__name__ == "_multiply_plainly") == (sys.argv[2] == "riscv64")
tests["test_a_product_of_any_size_equals_numpys"](dtype="f4")
"""
    command = [sys.executable, "-c", script, __file__, machine]
    subprocess.run(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True)

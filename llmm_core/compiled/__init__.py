"""What the compiled loops of all packages share. Importing it imports numba, so do it late.

Kernels live in files called `…kernels.py`. They release the GIL and are never `parallel`, which can
abort inside a thread pool.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

from llmm_core.compiled.loading import cached

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def exact_kernel(function: Callable[..., Any]) -> Any:
    """Compiled to round as it is written."""
    return cached(numba.njit(nogil=True, fastmath=False, **_OPTIONS)(function))


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled to reorder sums if that is faster, for finite values.

    Each calling kernel gets a copy of its own. A shared one would round in one way when it was
    just compiled, and in another when it comes from the cache.
    """
    return cached(numba.njit(nogil=True, fastmath=True, forceinline=True, **_OPTIONS)(function))


#: An exact part of other kernels. Python cannot call it, which halves the time to compile it.
step = register_jitable(fastmath=False, **_OPTIONS)
#: A step so small that even a call would keep its loop from vectorising.
inlined = numba.njit(inline="always")

"""What the compiled loops of all packages share. Importing it imports numba, so do it late.

Kernels live in files called `…kernels.py`. They release the GIL and are never `parallel`, which can
abort inside a thread pool.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from llmm_core.cache import content_digest

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _sources() -> str:
    here = Path(__file__).parent
    files = sorted([*here.glob("*.py"), *here.parent.rglob("*kernels.py")])
    return content_digest(b"".join(map(Path.read_bytes, files)))


class _KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first ready its whole compiler, which takes longer than all loading."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only a kernel's own file, and would keep old copies of those it calls."""
        return super()._index_key(sig, codegen), _sources()


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    dispatcher._cache = _KernelCache(function)
    return dispatcher


def exact_kernel(function: Callable[..., Any]) -> Any:
    """Compiled to round as it is written."""
    return _cached(function, fastmath=False)


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled to reorder sums if that is faster, for finite values.

    Each calling kernel gets a copy of its own. A shared one would round in one way when it was
    just compiled, and in another when it comes from the cache.
    """
    return _cached(function, fastmath=True, forceinline=True)


#: An exact part of other kernels. Python cannot call it, which halves the time to compile it.
step = register_jitable(fastmath=False, **_OPTIONS)
#: A step so small that even a call would keep its loop from vectorising.
inlined = numba.njit(inline="always")

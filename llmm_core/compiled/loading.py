"""numba's cache of compiled kernels, made quicker to load and safe against stale code.

Nothing else leans on numba's private methods.
"""

from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

from llmm_core.cache import content_digest


def cached(dispatcher: Any) -> Any:
    """What `cache=True` does for a compiled function."""
    dispatcher._cache = _KernelCache(dispatcher.py_func)
    return dispatcher


@cache
def _sources() -> str:
    here = Path(__file__).parent
    files = sorted([*here.glob("*.py"), *here.parent.rglob("*kernels.py")])
    return content_digest(b"".join(map(Path.read_bytes, files)))


class _Entry(CompileResultCacheImpl):
    def reduce(self, cres: Any) -> Any:
        """Without the callees' Python globals, which no kernel uses, and which cost imports."""
        *needed, _environments = super().reduce(cres)
        return *needed, ()


class _KernelCache(FunctionCache):
    _impl_class = _Entry

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first ready its whole compiler, which takes longer than all loading."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only a kernel's own file, and would keep old copies of those it calls."""
        return super()._index_key(sig, codegen), _sources()

"""Compiled kernels on disk, as entries of the checksummed cache.

numba's own cache readies the whole compiler before it loads anything, keeps stale copies of the
kernels that a kernel calls, and has an index that two processes can corrupt. It offers no public
way to replace it. Nothing else uses its private methods, and if one of them fails, the kernel is
compiled in memory.
"""

import os
import pickle
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from llmm_core.cache import Cache, content_digest, stage_key
from llmm_core.user_folders import can_write, lasting_cache

_GIGABYTES = 0.2
_HERE = Path(__file__).parent


def cached(dispatcher: Any) -> Any:
    """What `cache=True` does for a compiled function, which must not be a closure."""
    with suppress(AttributeError):
        dispatcher._cache.load_overload = partial(_load, dispatcher.py_func)
        dispatcher._cache.save_overload = partial(_save, dispatcher.py_func)
    return dispatcher


def _load(function: Any, *request: Any, **_: Any) -> Any:
    """None, if the kernel must be compiled."""
    with suppress(Exception):
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        signature, context = request
        if entry := _kernels().find(_key(function, signature, context.codegen())):
            rtsys.initialize(context)
            parts = pickle.loads(entry["kernel"].data)
            return CompileResult._rebuild(context, *parts, referenced_envs=())  # type: ignore[misc]
    return None


def _save(function: Any, *request: Any, **_: Any) -> None:
    with suppress(Exception):
        from numba.core.serialize import dumps

        signature, compiled = request
        if compiled.library.has_dynamic_globals:  # Addresses hold for one process only.
            return
        # The callees' Python globals are left out. No kernel uses them, and they cost imports.
        *parts, _environments = compiled._reduce()
        entry = {"kernel": np.frombuffer(dumps(parts), np.uint8)}
        _kernels().keep(_key(function, signature, compiled.codegen), entry)
        _kernels().trim()


def _key(function: Any, signature: Any, codegen: Any) -> str:
    code = function.__code__
    source = function.__module__, _digest(Path(code.co_filename)), code.co_firstlineno
    return stage_key(source, [str(each) for each in signature], codegen.magic_tuple(), _toolchain())


@cache
def _toolchain() -> str:
    """All that a kernel's code depends on, besides its own file, its types and the processor."""
    callees = sorted([*_HERE.glob("*.py"), *_HERE.parent.rglob("*kernels.py")])
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    options = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    options.pop("NUMBA_CACHE_DIR", None)
    return stage_key([_digest(file) for file in callees], versions, sorted(options.items()))


@cache
def _digest(file: Path) -> str:
    return content_digest(file.read_bytes())


@cache
def _kernels() -> Cache:
    """Where numba would keep them: in the folder asked for, beside the code, or with the user."""
    beside = _HERE / "__pycache__" / "kernels"
    if asked := os.environ.get("NUMBA_CACHE_DIR"):
        return Cache(Path(asked, "classifire"), _GIGABYTES)
    folder = beside if can_write(beside) else lasting_cache("kernels")
    return Cache(folder or beside, _GIGABYTES)

"""Sparing a command's process the work that it would do for nothing."""

import gc
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lean_process() -> Iterator[None]:
    """For a process that ends after the block."""
    # The library shares its work among threads itself, so those of BLAS would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make several hundred thousand objects that live to the end. Searching them for
    # cycles, on the way and again at exit, would take longer than classifying an image.
    gc.set_threshold(1_000_000)
    _postpone_numpy_tools()
    try:
        yield
    finally:
        gc.freeze()


def _postpone_numpy_tools() -> None:
    """SciPy touches every name in NumPy, which would load its Fortran compiler and test tools."""
    import numpy

    for name in ("f2py", "testing"):
        spec = importlib.util.find_spec(f"numpy.{name}")
        if spec and spec.loader and spec.name not in sys.modules:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)

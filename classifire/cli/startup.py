"""Sparing a command's process the work that it would do for nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lean_process() -> Iterator[None]:
    """For a process that ends after the block."""
    # Imports make several hundred thousand objects that live to the end. Searching them for
    # cycles, on the way and again at exit, would take longer than classifying an image.
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.freeze()

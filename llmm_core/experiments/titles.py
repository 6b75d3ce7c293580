"""Progress of one training among several."""

import math
import time
from typing import TypeVar

from llmm_core.progress import Progress, Work

T = TypeVar("T")


def titled(title: str, work: Work[T], deadline: float = math.inf) -> Work[T]:
    """`work` with `title` before its stages. Raises `TimeoutError` at a monotonic `deadline`."""
    try:
        while time.monotonic() < deadline:
            progress = next(work)
            yield Progress(f"{title}: {progress.stage}", progress.done, progress.total)
    except StopIteration as end:
        return end.value
    finally:
        work.close()
    raise TimeoutError

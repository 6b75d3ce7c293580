"""Progress of one training among several."""

import math
import time
from typing import TypeVar

from llmm_core.progress import Progress, Work, relayed

T = TypeVar("T")


def titled(title: str, work: Work[T], deadline: float = math.inf) -> Work[T]:
    """`work` with `title` before its stages. Raises `TimeoutError` at a monotonic `deadline`."""

    def retitled(progress: Progress) -> Progress:
        if time.monotonic() >= deadline:
            raise TimeoutError
        return Progress(f"{title}: {progress.stage}", progress.done, progress.total)

    return relayed(work, retitled)

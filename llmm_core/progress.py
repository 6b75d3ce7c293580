"""Long work is a generator. Each yield is the moment to show progress, pause or cancel."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of `stage` are finished. A total of 0 is unknown."""

    stage: str
    done: int
    total: int


Work: TypeAlias = Generator[Progress, None, T]
Watcher: TypeAlias = Callable[[Progress], object]


def finish(work: Work[T], watch: Watcher | None = None) -> T:
    """Run long work to its end, and return its result.

    Parameters:
        work: What a function such as `prepare`, `learn` or `sweep` gives.
        watch: Is shown every `Progress` on the way.

    >>> seen = []
    >>> prepared = finish(prepare(open_data("photos"), preset("thesis-baseline")), seen.append)
    >>> seen[0].stage
    'Reading images'
    """
    try:
        while True:
            try:
                progress = next(work)
            except StopIteration as end:
                return end.value
            if watch:
                watch(progress)
    finally:
        work.close()


def relayed(work: Work[T], report: Callable[[Progress], Progress]) -> Work[T]:
    """`work`, with what `report` makes of each of its reports."""
    with closing(work):
        while True:
            try:
                progress = next(work)
            except StopIteration as end:
                return end.value
            yield report(progress)


def collect(stage: str, results: Iterable[T], total: int) -> Work[list[T]]:
    """Gather `results` into a list, reporting each one."""
    gathered = []
    for result in results:
        gathered.append(result)
        yield Progress(stage, len(gathered), total)
    return gathered

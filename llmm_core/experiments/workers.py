"""Running independent trainings in other processes or on other machines, through joblib."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from llmm_core.data.dataset import Dataset
from llmm_core.errors import InputError
from llmm_core.progress import Work, finish

T = TypeVar("T")

_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Workers:
    """`jobs` processes of this machine, or the workers of the Dask `scheduler` at an address."""

    jobs: int = 1
    scheduler: str | None = None

    @property
    def here(self) -> bool:
        """Whether the work stays in this process, where each training uses all cores in turn."""
        return self.jobs == 1 and self.scheduler is None

    def map(self, pieces: Sequence[Callable[[], Work[T]]]) -> Iterator[tuple[int, T]]:
        """The position and the result of each piece, as they end. Dask repeats a lost one."""
        import joblib

        with ExitStack() as stack:
            backend = stack.enter_context(_dask(self.scheduler)) if self.scheduler else "loky"
            parallel = joblib.Parallel(
                -1 if self.scheduler else self.jobs,
                backend,
                return_as="generator_unordered",
                batch_size=1,
                pre_dispatch="all",
            )
            # Each piece travels inside its function. As an argument it would be scattered to one
            # worker, and be lost with it.
            calls = (joblib.delayed(partial(_finished, *piece))() for piece in enumerate(pieces))
            results = parallel(calls)
            try:
                for result in results:  # noqa: UP028
                    yield result
            except BrokenExecutor as error:
                raise InputError(
                    "a worker process ended, perhaps because it ran out of memory: use fewer jobs"
                ) from error
            finally:
                with warnings.catch_warnings(action="ignore"):  # about the cancelled pieces
                    results.close()


HERE = Workers()


def portable(data: Dataset) -> Dataset:
    """With paths that do not depend on a worker's current folder."""
    samples = (
        replace(sample, source=sample.source.absolute())
        if isinstance(sample.source, Path)
        else sample
        for sample in data.samples
    )
    return replace(data, samples=tuple(samples))


def _finished(position: int, piece: Callable[[], Work[T]]) -> tuple[int, T]:
    import cv2

    cv2.setNumThreads(1)
    return position, finish(piece())


@contextmanager
def _dask(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask: install ClassiFIRE's extra 'cluster'") from None
    from joblib import parallel_config
    from joblib.parallel import get_active_backend

    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers: {error}") from error
    with closing(client):
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            raise InputError(f"{address}: the Dask scheduler has no workers") from None
        with parallel_config("dask", client=client):
            backend = get_active_backend()[0]
        try:
            yield backend
        except (KilledWorker, CancelledError) as error:
            raise InputError(f"{address}: the cluster gave up the work: {error}") from error

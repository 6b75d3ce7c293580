"""A matrix that grows image by image, and moves to a mapped file when it is large."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from llmm_core.errors import InputError
from llmm_core.user_folders import cache_folder

MOST_BYTES_IN_MEMORY = 256 * 2**20
_WRITE_BYTES = 4 * 2**20


def scratch_folder() -> str:
    """On a disk, where possible: the system's temporary folder often lies in memory."""
    try:
        folder = cache_folder()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return tempfile.gettempdir()
    return str(folder)


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{scratch_folder()}: there is not enough disk space for the features: {error}"
        ) from error


class Spool:
    """Rows of `columns` values. The file has no name and goes with the last array that maps it.

    Knowing how many `appends` will come spares copying the rows as they grow.
    """

    def __init__(self, columns: int, dtype: DTypeLike, appends: int = 1) -> None:
        self._rows, self._appends = np.empty((0, columns), dtype), appends
        self._file: IO[bytes] | None = None
        self._stops = [0]

    def append(self, rows: np.ndarray) -> None:
        start, stop = self._stops[-1], self._stops[-1] + len(rows)
        self._stops.append(stop)
        if start == stop:
            return
        with _needing_room():
            if self._file is None and stop > len(self._rows):
                self._grow(start, stop)
            if self._file is None:
                self._rows[start:stop] = rows
            else:
                self._file.write(np.ascontiguousarray(rows, self._rows.dtype).reshape(-1).data)

    def _grow(self, filled: int, needed: int) -> None:
        earlier, columns = self._rows[:filled], self._rows.shape[1]
        most = MOST_BYTES_IN_MEMORY // (columns * earlier.itemsize)
        if needed > most:
            self._file = tempfile.TemporaryFile(buffering=_WRITE_BYTES, dir=scratch_folder())  # noqa: SIM115
            self._file.write(earlier.reshape(-1).data)
            self._rows = np.empty((0, columns), earlier.dtype)
            return
        # Room that stays unused is never touched, so it costs nothing.
        room = min(most, 2 * needed * max(1, self._appends // (len(self._stops) - 1)))
        self._rows = np.empty((room, columns), earlier.dtype)
        self._rows[:filled] = earlier

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """The (rows, columns) matrix, and the (appended, 2) start and stop of each append."""
        stops = np.array(self._stops, np.int64)
        spans = np.stack([stops[:-1], stops[1:]], 1)
        if self._file is None:
            return self._rows[: stops[-1]], spans
        shape = self._stops[-1], self._rows.shape[1]
        with _needing_room(), self._file:
            self._file.flush()
            return np.asarray(np.memmap(self._file, self._rows.dtype, "r+", shape=shape)), spans

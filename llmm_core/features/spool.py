"""A matrix that grows image by image, and moves to a mapped file when it is large."""

import io
import shutil
import tempfile
from typing import IO

import numpy as np
import platformdirs
from numpy.typing import DTypeLike

from llmm_core.errors import InputError

MOST_BYTES_IN_MEMORY = 256 * 2**20


def scratch_folder() -> str:
    """On a disk, where possible: the system's temporary folder often lies in memory."""
    try:
        folder = platformdirs.user_cache_path("classifire", appauthor=False, ensure_exists=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return tempfile.gettempdir()
    return str(folder)


class Spool:
    """Rows of `columns` values. The file has no name and goes with the last array that maps it."""

    def __init__(self, columns: int, dtype: DTypeLike) -> None:
        self._columns, self._dtype = columns, np.dtype(dtype)
        self._file: IO[bytes] = io.BytesIO()
        self._stops = [0]

    def append(self, rows: np.ndarray) -> None:
        self._stops.append(self._stops[-1] + len(rows))
        try:
            self._file.write(np.ascontiguousarray(rows, self._dtype).reshape(-1).data)
            if isinstance(self._file, io.BytesIO) and self._file.tell() > MOST_BYTES_IN_MEMORY:
                memory, self._file = self._file, tempfile.TemporaryFile(dir=scratch_folder())  # noqa: SIM115
                memory.seek(0)
                shutil.copyfileobj(memory, self._file)
        except OSError as error:
            raise InputError(f"{scratch_folder()}: no room for the features: {error}") from error

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """The (rows, columns) matrix, and the (appended, 2) start and stop of each append."""
        shape = self._stops[-1], self._columns
        stops = np.array(self._stops, np.int64)
        spans = np.stack([stops[:-1], stops[1:]], 1)
        if isinstance(self._file, io.BytesIO):
            return np.frombuffer(self._file.getbuffer(), self._dtype).reshape(shape), spans
        with self._file:
            return np.asarray(np.memmap(self._file, self._dtype, "r+", shape=shape)), spans

"""Results of per-image stages on disk, keyed by content, so nothing is invalidated by hand.

The cache is never trusted and never needed: an entry that is missing, damaged or cannot be
written is computed again.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
import platformdirs
import safetensors.numpy
import xxhash

from llmm_core.atomic import replacing
from llmm_core.errors import InputError

Arrays: TypeAlias = dict[str, np.ndarray]

DEFAULT_GIGABYTES = 20.0
_SUFFIX = ".llmm-cache"
_SEAL_BYTES = 8
_SURE_MARGIN = 1e9


def content_digest(contents: bytes) -> str:
    """What identifies a file wherever it lies and whatever it is called."""
    return xxhash.xxh3_128_hexdigest(contents)


def stage_key(*parts: object) -> str:
    """A key from the upstream key, the stage's settings and its algorithm's version."""
    return content_digest(repr(parts).encode())


def _seal(key: str, body: bytes) -> bytes:
    return xxhash.xxh3_64_digest(body, seed=xxhash.xxh3_64_intdigest(key.encode()))


class Cache:
    """A folder of entries, held under `gigabytes` and under half of the free space.

    The defaults come from `CLASSIFIRE_CACHE` and `CLASSIFIRE_CACHE_GB`. A size of 0 keeps nothing.
    """

    def __init__(self, folder: Path | str | None = None, gigabytes: float | None = None) -> None:
        default = platformdirs.user_cache_path("classifire", appauthor=False) / "features"
        self.folder = Path(folder or os.environ.get("CLASSIFIRE_CACHE") or default)
        if gigabytes is None:
            asked = os.environ.get("CLASSIFIRE_CACHE_GB") or DEFAULT_GIGABYTES
            try:
                gigabytes = float(asked)
            except ValueError:
                raise InputError(f"CLASSIFIRE_CACHE_GB: {asked!r} is not a number") from None
        self._cap = gigabytes * 1e9
        self._written = 0
        self._room: float | None = None
        self._shelves: set[str] = set()

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The entry under `key`, computed and stored if it is not there."""
        path = self.folder.joinpath(key[:2], key + _SUFFIX)
        with suppress(OSError), path.open("rb", buffering=0) as file:
            seal, body = file.read(_SEAL_BYTES), file.read()
            if seal == _seal(key, body):
                with suppress(OSError):
                    os.utime(path)
                return safetensors.numpy.load(body)
        arrays = {name: np.ascontiguousarray(array) for name, array in compute().items()}
        with suppress(OSError, InputError):
            self._store(path, key, arrays)
        return arrays

    def _store(self, path: Path, key: str, arrays: Arrays) -> None:
        if self._room is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._room = min(self._cap, shutil.disk_usage(self.folder).free / 2)
        if self._written >= self._room:
            return
        body = safetensors.numpy.save(arrays)
        self._written += len(body)
        if key[:2] not in self._shelves:
            path.parent.mkdir(exist_ok=True)
            self._shelves.add(key[:2])
        with replacing(path, durable=False) as file:
            file.writelines((_seal(key, body), body))

    def trim(self) -> None:
        """After a job that added entries, remove the longest unused until the cache fits."""
        if not self._written:
            return
        self._written, self._room, self._shelves = 0, None, set()
        with suppress(OSError):
            free = shutil.disk_usage(self.folder).free
            # Keys are spread evenly, so a sixteenth of the cache tells if it is far from full.
            estimate = 16 * sum(size for _, size, _ in self._entries("0?"))
            if 1.2 * estimate + _SURE_MARGIN < min(self._cap, free / 2):
                return
            entries = sorted(self._entries("??"))
            used = sum(size for _, size, _ in entries)
            excess = used - min(self._cap, (free + used) / 2)
            for _, size, path in entries:
                if excess > 0:
                    path.unlink(missing_ok=True)
                    excess -= size

    def _entries(self, folders: str) -> Iterator[tuple[float, int, Path]]:
        """When each was last used, its size and its path."""
        for path in self.folder.glob(f"{folders}/*{_SUFFIX}"):
            with suppress(OSError):
                status = path.stat()
                yield status.st_mtime, status.st_size, path

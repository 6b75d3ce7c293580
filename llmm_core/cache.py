"""Results of per-image stages on disk, keyed by content, so nothing is invalidated by hand.

The cache is never trusted and never needed: an entry that is missing, damaged or cannot be
written is computed again.
"""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import xxhash

from llmm_core.errors import InputError
from llmm_core.user_folders import lasting_cache

Arrays: TypeAlias = dict[str, np.ndarray]

DEFAULT_GIGABYTES = 20.0
_SUFFIX = ".llmm-cache"
_FORMAT = 3
_SEAL_BYTES = 8
_SURE_MARGIN = 1e9


def content_digest(contents: bytes) -> str:
    """What identifies a file wherever it lies and whatever it is called."""
    return xxhash.xxh3_128_hexdigest(contents)


def stage_key(*parts: object) -> str:
    """A key from the upstream key, the stage's settings and its algorithm's version."""
    return content_digest(repr(parts).encode())


def _packed(key: str, arrays: Arrays) -> bytearray:
    """A checksum, a line of JSON with each array's name, type and shape, and their bytes.

    NumPy's own formats and safetensors take longer over an image's entry than the disk does.
    """
    # Wide types go first, so that every array begins at a multiple of its own width.
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)
    head = _head(tuple((name, array.dtype, array.shape) for name, array in ordered))
    contents = bytearray().join([bytes(_SEAL_BYTES), head, *(array.data for _, array in ordered)])
    contents[:_SEAL_BYTES] = _seal(key, memoryview(contents)[_SEAL_BYTES:])
    return contents


def _unpacked(key: str, contents: bytearray) -> Arrays | None:
    if contents[:_SEAL_BYTES] != _seal(key, memoryview(contents)[_SEAL_BYTES:]):
        return None
    arrays, at = {}, contents.index(b"\n", _SEAL_BYTES) + 1
    for name, dtype, shape in json.loads(contents[_SEAL_BYTES:at]):
        arrays[name] = np.ndarray(shape, dtype, contents, at)
        at += arrays[name].nbytes
    return arrays


@lru_cache(1024)
def _head(layout: tuple[tuple[str, np.dtype, tuple[int, ...]], ...]) -> bytes:
    line = json.dumps([[name, dtype.str, shape] for name, dtype, shape in layout])
    return f"{line:{len(line) // 8 * 8 + 7}}\n".encode()


def _seal(key: str, body: memoryview) -> bytes:
    return xxhash.xxh3_64_digest(body, seed=xxhash.xxh3_64_intdigest(key.encode(), seed=_FORMAT))


class Cache:
    """A folder of entries, held under `gigabytes` and under half of the free space.

    Parameters:
        folder: By default `CLASSIFIRE_CACHE`, or else the user's cache folder.
        gigabytes: By default `CLASSIFIRE_CACHE_GB`, or else 20. With 0, nothing is kept.

    >>> classifier = train("photos", cache=Cache("features", gigabytes=1))
    """

    def __init__(self, folder: Path | str | None = None, gigabytes: float | None = None) -> None:
        folder = folder or os.environ.get("CLASSIFIRE_CACHE") or lasting_cache("features")
        # Without a folder, every read and write fails, and so nothing is kept.
        self.folder = Path(folder or os.devnull)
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
        found = self.find(key)
        return self.keep(key, compute()) if found is None else found

    def find(self, key: str) -> Arrays | None:
        path = self._path(key)
        with suppress(OSError), io.FileIO(path) as file:
            contents = bytearray(os.fstat(file.fileno()).st_size)
            file.readinto(contents)
            if (found := _unpacked(key, contents)) is not None:
                with suppress(OSError):
                    os.utime(path)
                return found
        return None

    def keep(self, key: str, arrays: Arrays) -> Arrays:
        """Store `arrays` if there is room, and return them as `find` would."""
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        with suppress(OSError):
            self._store(self._path(key), key, arrays)
        return arrays

    def _path(self, key: str) -> str:
        # Plain strings and calls: this runs several times an image, holding the GIL.
        return os.sep.join([str(self.folder), key[:2], key + _SUFFIX])  # noqa: PTH118

    def _store(self, path: str, key: str, arrays: Arrays) -> None:
        if (room := self._room) is None:
            # It holds small copies of the user's pictures.
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            room = self._room = min(self._cap, shutil.disk_usage(self.folder).free / 2)
        if self._written >= room:
            return
        contents = _packed(key, arrays)
        self._written += len(contents)
        if key[:2] not in self._shelves:
            (self.folder / key[:2]).mkdir(exist_ok=True)
            self._shelves.add(key[:2])
        # In place: whoever meets an unfinished entry finds its checksum wrong.
        with io.FileIO(path, "w") as file:
            file.write(contents)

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

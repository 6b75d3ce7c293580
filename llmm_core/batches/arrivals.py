"""Noticing the files that come into folders, once they are whole."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmm_core.data.frames import VideoFrame
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.finding import find_images, is_video
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.errors import InputError

#: A file must stay as it is for this many seconds.
SETTLING = 1.0
#: One that cannot be read may still be on its way, so it is given only after this many.
PATIENCE = 60.0


@dataclass(slots=True)
class _Sighting:
    #: The file's size and the time of its last change.
    state: tuple[int, int]
    #: When it was first seen like that, by `time.monotonic`.
    since: float
    tried: bool = False
    given: bool = False


class Arrivals:
    def __init__(
        self,
        folders: Sequence[Path],
        skip: Callable[[Path], bool] = lambda _: False,
        videos: bool = False,
    ) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"{folder}: is not a folder, so it cannot be watched")
        self._folders, self._skip, self._videos = folders, skip, videos
        self._seen: dict[Path, _Sighting] = {}

    def look(self) -> list[Path]:
        """The files that have become whole since the last look. One that changes comes again."""
        whole, present = [], {}
        for file, state, changed in self._listing():
            old, now = self._seen.get(file), time.monotonic()
            seen = present[file] = old if old and old.state == state else _Sighting(state, now)
            if seen.given or now - seen.since < SETTLING:
                continue
            # What has lain there for long needs no trial.
            seen.given = max(now - seen.since, time.time() - changed) >= PATIENCE
            if not (seen.given or seen.tried):
                seen.given, seen.tried = _is_readable(file), True
            if seen.given:
                whole.append(file)
        self._seen = present
        return whole

    def _listing(self) -> Iterator[tuple[Path, tuple[int, int], float]]:
        for file in find_images(self._folders, self._videos):
            try:
                if file.is_file() and not self._skip(file):
                    status = file.stat()
                    yield file, (status.st_size, status.st_mtime_ns), last_change(file)
            except OSError:
                continue


def last_change(file: Path) -> float:
    """By `time.time`. A copy may keep its original's modification time, but not the other."""
    status = file.stat()
    return max(status.st_mtime, status.st_ctime)


def _is_readable(file: Path) -> bool:
    try:
        read_image(VideoFrame.of(file, 0) if is_video(file) else file, at_least=lambda *_: (1, 1))
    except UnreadableImageError:
        return False
    return True

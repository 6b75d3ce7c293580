"""Autosave: work that is not in a project file is kept aside until it is saved or discarded."""

import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile

from classifire.workspace.project.project import SUFFIX, Project
from llmm_core.cache import content_digest
from llmm_core.data.names import folder_names
from llmm_core.user_folders import data_folder

_LONGEST_NAME = 40


class Unsaved(NamedTuple):
    """The autosave of a window that is gone."""

    path: Path
    name: str
    time: datetime

    def __str__(self) -> str:
        return f"{self.name} ({self.time.day} {self.time:%B, %H:%M})"


def version_of(path: Path) -> str | None:
    """What tells one state of a file from another, whatever the clocks say. None if it is gone."""
    try:
        return content_digest(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def _lock(path: Path) -> QLockFile:
    """It is stale once its process has ended, and never through age."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock


class Autosave:
    """One file, locked for as long as a window writes to it."""

    def __init__(self, name: str, path: Path | None = None) -> None:
        safe = folder_names([name[:_LONGEST_NAME]])[name[:_LONGEST_NAME]]
        self.path = path or data_folder("unsaved") / f"{secrets.token_hex(4)} {safe}{SUFFIX}"
        self._lock = _lock(self.path)

    @classmethod
    def taking_over(cls, unsaved: Unsaved, version: str | None) -> "Autosave":
        """The file that was recovered or, if another window has had it since, a new one."""
        own = cls(unsaved.name, unsaved.path)
        if own._lock.tryLock(0) and version_of(own.path) == version:
            return own
        own.release()
        return cls(unsaved.name)

    def write(self, project: Project) -> None:
        from classifire.workspace.documents.project_file import save_project

        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        save_project(project, self.path)

    def kept(self) -> Unsaved | None:
        return _unsaved(self.path)

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def release(self) -> None:
        self._lock.unlock()


def _unsaved(path: Path) -> Unsaved | None:
    try:
        saved = datetime.fromtimestamp(path.stat().st_mtime)
    except OSError:
        return None
    return Unsaved(path, path.stem.partition(" ")[2], saved)


def discard(unsaved: Unsaved) -> bool:
    """Delete it, unless a window has taken it up since it was listed. Says whether it is gone."""
    if (lock := _lock(unsaved.path)).tryLock(0):
        if _unsaved(unsaved.path) == unsaved:
            unsaved.path.unlink()
        lock.unlock()
    return not unsaved.path.exists()


def unsaved_work() -> list[Unsaved]:
    """The newest first."""
    found = []
    for path in data_folder("unsaved").glob(f"*{SUFFIX}"):
        if (lock := _lock(path)).tryLock(0):
            found.append(_unsaved(path))
            lock.unlock()
    return sorted(filter(None, found), key=lambda each: each.time, reverse=True)

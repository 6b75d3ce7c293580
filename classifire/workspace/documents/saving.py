"""Saving to a file that another window or program may also write."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from PySide6.QtCore import QLockFile

from classifire.workspace.documents.recovery import Autosave, version_of
from classifire.workspace.project.project import Project
from llmm_core.atomic import replacing
from llmm_core.errors import InputError

_LOCK_NAME = ".classifire.lock"
_WAIT_MILLISECONDS = 60_000


@dataclass(eq=False)
class SavedFile:
    """A project's file, as this window last saw it. Only the thread that saves changes it."""

    path: Path
    #: See `version_of`. With none, the user has only just chosen the name.
    version: str | None = None
    written_here: bool = False

    def has_changed(self) -> bool:
        try:
            return version_of(self.path) != self.version
        except OSError:
            return True

    def save(self, project: Project) -> Path:
        """Write to `path` or, if others have written there since, beside it. Says where."""
        from classifire.workspace.documents.project_file import save_project

        with _taking_turns(self.path):
            path, found = self.path, version_of(self.path)
            if found and self.version is None:
                _keep_aside(path)
            elif found and found != self.version:
                path = _free_name(path)
            save_project(replace(project, name=path.stem), path)
            self.path, self.version, self.written_here = path, version_of(path), True
        return path


@contextmanager
def _taking_turns(path: Path) -> Iterator[None]:
    """No other ClassiFIRE saves into the same folder meanwhile."""
    lock = QLockFile(str(path.resolve().with_name(_LOCK_NAME)))
    # A folder that cannot take the lock cannot take the project either, and writing says why.
    if not lock.tryLock(_WAIT_MILLISECONDS) and lock.error() == lock.LockError.LockFailedError:
        raise InputError(f"{path}: another ClassiFIRE is saving into this folder; try again")
    try:
        yield
    finally:
        lock.unlock()


def _keep_aside(path: Path) -> None:
    """A file that Save as replaces can still be recovered."""
    aside = Autosave(path.stem).path
    aside.parent.mkdir(parents=True, exist_ok=True)
    with path.open("rb") as old, replacing(aside) as copy:
        shutil.copyfileobj(old, copy)


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(name for name in names if not name.exists())

"""Sorting copies of classified images into folders. Nothing is moved or overwritten."""

import filecmp
import itertools
import os
import shutil
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from llmm_core.cache import content_digest
from llmm_core.data.frames import VideoFrame
from llmm_core.data.images.finding import same_file
from llmm_core.data.names import folder_names
from llmm_core.errors import InputError
from llmm_core.task.prediction import Prediction

_SPECIAL = ("unsure", "unfamiliar", "untagged")
_STEM_BYTES = 200


class SortedFolders:
    """A folder for each class, and for images that are unsure, unfamiliar or without any tag."""

    def __init__(self, folder: Path, classes: Sequence[str], sources: Sequence[Path]) -> None:
        shown = {c: f"{c} (class)" if c.casefold() in _SPECIAL else c for c in classes}
        names = folder_names(shown.values())
        self._folder, self._begun = folder, 0
        #: This run's copies that a coarse clock cannot tell from older files.
        self._earliest: set[Path] = set()
        self._of_class = {name: folder / names[shown[name]] for name in classes}
        subfolders = [
            p.resolve() for p in (*self._of_class.values(), *map(folder.joinpath, _SPECIAL))
        ]
        by_name = {subfolder.name.casefold(): subfolder for subfolder in subfolders}

        @lru_cache(8)
        def is_subfolder(place: Path) -> bool:
            subfolder = by_name.get(place.resolve().name.casefold())
            return subfolder is not None and same_file(place, subfolder)

        self._is_subfolder = is_subfolder
        for source in sources:
            if same_file(source, folder) or any(
                map(is_subfolder, (source, *source.resolve().parents))
            ):
                raise InputError(
                    f"{folder}: the copies would mix with the images of {source}; "
                    "choose a new folder"
                )

    def hold(self, file: Path) -> bool:
        """Whether `file` is a copy, as is found when the sorted folders lie among the originals."""
        return self._is_subfolder(file.parent)

    def begin(self) -> None:
        """Make the folder, and note the time by its own clock."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._folder) as mark:
                self._begun = os.fstat(mark.fileno()).st_ctime_ns
        except OSError as error:
            raise InputError(f"{self._folder}: cannot hold the copies: {error.strerror}") from error

    def add(self, prediction: Prediction) -> None:
        if not prediction.readable or not isinstance(prediction.file, Path | VideoFrame):
            return
        if prediction.status == "ok":
            subfolders = [self._of_class[name] for name in prediction.labels] or [
                self._folder / "untagged"
            ]
        else:
            subfolders = [self._folder / prediction.status]
        for subfolder in subfolders:
            try:
                self._copy(prediction.file, subfolder)
            except OSError as error:
                cause = error.strerror or error
                raise InputError(
                    f"{prediction.file}: cannot be copied to {subfolder}: {cause}"
                ) from error

    def _copy(self, source: Path | VideoFrame, subfolder: Path) -> None:
        """Under a free name, unless an earlier run has left the same copy."""
        subfolder.mkdir(exist_ok=True)
        draft = subfolder / f".{os.urandom(8).hex()}.part"
        try:
            file = _write(source, draft)
            for attempt in itertools.count():
                target = subfolder / _name(file, attempt)
                try:
                    # This claims the name, so that the replace can hit nothing else.
                    target.touch(exist_ok=False)
                except FileExistsError:
                    old = target not in self._earliest and self._predates_run(target)
                    if old and filecmp.cmp(draft, target, shallow=False):
                        return
                else:
                    draft.replace(target)
                    if self._predates_run(target):
                        self._earliest.add(target)
                    return
        finally:
            draft.unlink(missing_ok=True)

    def _predates_run(self, copy: Path) -> bool:
        return copy.is_file() and copy.stat().st_ctime_ns <= self._begun


def _write(source: Path | VideoFrame, draft: Path) -> Path:
    """Gives the path that the copy is named after."""
    if isinstance(source, VideoFrame):
        draft.write_bytes(source.as_png())
        return source.video.with_name(f"{source.video.stem} {source.seconds:09.3f} s.png")
    # Not `copy2`: Windows cannot delete a read-only draft, nor macOS rename a locked one.
    shutil.copyfile(source, draft)
    original = source.stat()
    os.utime(draft, ns=(original.st_atime_ns, original.st_mtime_ns))
    return source


def _name(file: Path, attempt: int) -> str:
    """Later attempts depend on where the file lies, so a thousand `1.jpg` need two each."""
    if not attempt:
        return file.name
    mark = content_digest(os.fsencode(file.absolute()) + b"%d" % attempt)[:6]
    stem = file.stem.encode(errors="replace")[:_STEM_BYTES].decode(errors="ignore")
    return f"{stem} ({mark}){file.suffix}"

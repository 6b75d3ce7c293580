"""Noticing that labelled images have been replaced on the disk."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.workspace import Workspace
from llmm_core.cache import content_digest
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.source import UnreadableImageError, file_contents
from llmm_core.progress import Progress, Work
from llmm_core.wording import counted

#: The pause between two looks grows with the images, so that looking takes about 1 % of the time.
_LEAST_PAUSE_MILLISECONDS, _PAUSE_AN_IMAGE = 2000, 1


class ImageWatch(QObject):
    """It polls, since a system's own watches run out long before a data set's files do."""

    #: Some files hold other pictures than before.
    replaced = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.lane = workspace, Lane()
        #: For each file, its size and times when it was last read, and its digest then.
        self._seen: dict[Path, tuple[tuple[int, ...], str]] = {}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)
        workspace.opened.connect(self._seen.clear)
        workspace.data_changed.connect(self._wait)

    def stop(self) -> None:
        self._timer.stop()
        self.lane.clear()

    def refreshing(self, catalogue: Catalogue) -> Work[Catalogue]:
        """`catalogue` itself or, if images were replaced, one of those. A lost image stays."""
        suspects = []
        for done, (file, entry) in enumerate(catalogue.by_file.items(), 1):
            if isinstance(file, Path) and self._digest(file) not in (None, entry.sample.key):
                suspects.append(Sample(file, ()))
            yield Progress("Looking for changed images", done, len(catalogue.by_file))
        found = yield from scan(Dataset(tuple(suspects), ()), self._workspace.cache)
        return catalogue.with_new_pixels({sample.source: sample for sample in found.samples})

    def adopt(self, old: Catalogue, new: Catalogue) -> None:
        """Put what `refreshing` made of `old` in view, unless the user has edited that since."""
        workspace = self._workspace
        if new is old or workspace.catalogue is None:
            return
        if workspace.catalogue is old:
            workspace.update(catalogue=new)
            count = sum(a != b for a, b in zip(old.entries, new.entries, strict=True))
            workspace.tell(
                f"{counted(count, 'image')} changed on the disk. The new pixels are used."
            )
            self.replaced.emit()
        elif workspace.catalogue.splits == new.splits:
            # A training and the timer have noticed the same change.
            workspace.update(catalogue=new)

    def _digest(self, file: Path) -> str | None:
        try:
            status = file.stat()
            stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
            seen = self._seen.get(file)
            if seen is None or seen[0] != stamp:
                seen = self._seen[file] = stamp, content_digest(file_contents(file))
        except (OSError, UnreadableImageError):
            return None
        return seen[1]

    def _wait(self) -> None:
        if catalogue := self._workspace.catalogue:
            pause = _PAUSE_AN_IMAGE * len(catalogue.entries)
            self._timer.start(max(_LEAST_PAUSE_MILLISECONDS, pause))

    def _look(self) -> None:
        catalogue = self._workspace.catalogue
        if catalogue and self.lane.idle and not self._workspace.jobs.working:
            work = partial(self.refreshing, catalogue)
            self.lane.submit("look", work, partial(self._take, catalogue))
        self._wait()

    def _take(self, old: Catalogue, new: Catalogue) -> None:
        if self._workspace.catalogue is old:
            self.adopt(old, new)

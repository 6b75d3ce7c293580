"""The open project and its changes, which can be undone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from classifire.workspace.jobs import Jobs
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.painting import differ_only_in_marks
from classifire.workspace.project.project import Project, Result
from classifire.workspace.project.snapshots import Snapshot, Snapshots
from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Rejected
from llmm_core.data.images.levels import with_shared_levels
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.features.picture import ImageSettings
from llmm_core.task.settings import Settings


@dataclass(frozen=True)
class Notice:
    """Something to tell the user in place, perhaps with buttons."""

    text: str
    level: Literal["news", "question", "warning", "error"] = "news"
    actions: tuple[tuple[str, Callable[[], object]], ...] = ()


class Workspace(QObject):
    #: Another project was opened. Nothing of the last may stay.
    opened = Signal()
    changed = Signal()
    data_changed = Signal()
    settings_changed = Signal()
    results_changed = Signal()
    noticed = Signal(Notice)

    def __init__(self) -> None:
        super().__init__()
        self.project = Project()
        #: Of the newest run. A removed run's number is not given again.
        self.last_number = 0
        #: It knows no labels, so it outlasts their edits.
        self.store = FeatureStore()
        self._snapshots = Snapshots()
        self.undo = QUndoStack(self)
        self.undo.setUndoLimit(200)
        #: Extracting, training and sweeping.
        self.jobs = Jobs()
        #: Exports, which may run beside a training.
        self.exports = Jobs()
        for jobs in (self.jobs, self.exports):
            jobs.failed.connect(self.complain)

    @property
    def cache(self) -> Cache:
        return self.store.cache

    @property
    def catalogue(self) -> Catalogue | None:
        return self.project.catalogue

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def result(self) -> Result | None:
        return self.project.current

    @property
    def unsure_below(self) -> float:
        return self.settings.validation.unsure_below

    @property
    def image_settings(self) -> ImageSettings:
        """As the model in use filled them in. Where it has others, as training would."""
        asked = self.settings.image
        if self.result and self.result.settings.image.reading == asked.reading:
            return asked.model_copy(update=dict(self.result.predictor.settings.image.reading))
        if self.catalogue:
            # Training says what is wrong with levels that do not suit the images.
            with suppress(InputError):
                return with_shared_levels(asked, self.catalogue.wide_facts)
        return asked

    def outdated(self) -> str:
        """Why the model in use is not that of what is shown, if it is not."""
        if self.result is None:
            return ""
        if (learned := self.result.catalogue) and learned is not self.catalogue:
            only_marks = self.catalogue and differ_only_in_marks(learned, self.catalogue)
            return "other marks" if only_marks else "other images or labels"
        # The threshold for unsure applies to any model.
        trained = self.result.settings
        validation = trained.validation.model_copy(update={"unsure_below": self.unsure_below})
        same = trained.model_copy(update={"validation": validation}) == self.settings
        return "" if same else "other settings"

    def tell(self, text: str) -> None:
        self.noticed.emit(Notice(text))

    def warn(self, text: str, *actions: tuple[str, Callable[[], object]]) -> None:
        self.noticed.emit(Notice(text, "warning", actions))

    def report_left_out(self, rejected: Sequence[Rejected]) -> None:
        if rejected:
            self.warn(left_out(rejected))

    def complain(self, text: str) -> None:
        self.noticed.emit(Notice(text, "error"))

    def begin(self, project: Project) -> None:
        self.jobs.cancel()
        self.undo.clear()
        self.store, self._snapshots = FeatureStore(self.cache), Snapshots()
        self.last_number = max((result.number for result in project.results), default=0)
        self.project = project
        for signal in (self.opened, self.data_changed, self.settings_changed, self.results_changed):
            signal.emit()
        self.changed.emit()

    def update(self, **changes: Any) -> None:
        """Change fields of the project, with no way back."""
        old, new = self.project, replace(self.project, **changes)
        self.project = new
        if new.catalogue is not old.catalogue:
            self.data_changed.emit()
        if new.settings != old.settings:
            self.settings_changed.emit()
        if changes.keys() & {"results", "current", "sweep"}:
            self.results_changed.emit()
        self.changed.emit()

    def edit(self, title: str, **changes: Any) -> None:
        """Change fields of the project in a way that can be undone."""
        self.undo.push(_Edit(self, title, dict(changes)))

    def _kept(self, value: Any) -> Any:
        """As the undo stack holds it."""
        return self._snapshots.of(value) if isinstance(value, Catalogue) else value

    def edit_data(self, title: str, change: Callable[[Catalogue], Catalogue]) -> None:
        if (old := self.catalogue) is None:
            return
        try:
            new = change(old)
        except InputError as error:
            self.complain(str(error))
            return
        if old.before_boxes is None or new.before_boxes:
            self.edit(title, catalogue=new)
            return
        # The last drawn box has gone, and with it the reason for the task that it chose.
        trained = self.result and self.result.catalogue
        new = trained if trained and trained.splits == new.splits else new
        displaced = old.before_boxes.settings or self.settings
        same_task = displaced.task.kind == self.settings.task.kind
        self.edit(title, catalogue=new, settings=self.settings if same_task else displaced)

    def set(self, key: str, value: Any, *, continues: bool = False) -> None:
        """Raises `InputError`. A change that `continues` a drag is undone with the one before."""
        title, last = f"change {key}", self.undo.command(self.undo.index() - 1)
        base = self.settings
        if continues and isinstance(last, _Edit) and last.text() == title:
            base = last.before["settings"]
        if (settings := _fitted(base, key, value)) != self.settings:
            self.undo.push(_Edit(self, title, {"settings": settings}, continues))

    def add_result(self, result: Result) -> None:
        self.last_number = result.number
        self.update(results=(*self.project.results, result), current=result)

    def remove_results(self, gone: Sequence[Result]) -> None:
        self.undo.push(_Removal(self, gone))

    def restore(self, result: Result) -> None:
        """Go back to a run: its model, its settings and its labels."""
        catalogue = result.catalogue or self.catalogue
        self.edit(
            f"restore {result.name}", current=result, settings=result.settings, catalogue=catalogue
        )


def left_out(rejected: Sequence[Rejected]) -> str:
    """Each is a file, or only one of its boxes."""
    which = f"That and {len(rejected) - 1:,} more are" if rejected[1:] else "That is"
    return f"{rejected[0].source.name}: {rejected[0].reason}. {which} left out."


def _fitted(settings: Settings, key: str, value: Any) -> Settings:
    """`changed`, but a PCA shrinks when its patches no longer have that many values."""
    try:
        return changed(settings, {key: value})
    except InputError:
        if key.endswith(("dimensions", "features")):
            raise
    sizes = {at: own.dimensions for at, own in enumerate(settings.features) if own.dimensions}
    least = changed(settings, {key: value} | {f"features.{at}.dimensions": 1 for at in sizes})
    fitting = {at: min(size, least.features[at].length) for at, size in sizes.items()}
    return changed(least, {f"features.{at}.dimensions": size for at, size in fitting.items()})


class _Removal(QUndoCommand):
    """Unlike an edit of the whole list, undoing it keeps the runs that were made since."""

    def __init__(self, workspace: Workspace, gone: Sequence[Result]) -> None:
        super().__init__("remove runs")
        self._workspace, self._gone = workspace, gone

    def redo(self) -> None:
        kept = tuple(each for each in self._workspace.project.results if each not in self._gone)
        current = self._workspace.result
        self._workspace.update(results=kept, current=current if current in kept else None)

    def undo(self) -> None:
        results = sorted([*self._workspace.project.results, *self._gone], key=lambda r: r.number)
        self._workspace.update(
            results=tuple(results), current=self._workspace.result or results[-1]
        )


class _Edit(QUndoCommand):
    def __init__(
        self, workspace: Workspace, title: str, after: dict[str, Any], continues: bool = False
    ) -> None:
        super().__init__(title)
        self._workspace, self.continues, project = workspace, continues, workspace.project
        #: The images that the edit adds to the reviewed ones, or takes from them.
        self._reviewed = after.pop("reviewed", project.reviewed) ^ project.reviewed
        self.before = {name: workspace._kept(getattr(project, name)) for name in after}
        self.after = {name: workspace._kept(value) for name, value in after.items()}

    def id(self) -> int:
        return 0

    def mergeWith(self, other: QUndoCommand) -> bool:  # noqa: N802
        if not (isinstance(other, _Edit) and other.continues and other.text() == self.text()):
            return False
        self.after = other.after
        return True

    def redo(self) -> None:
        self._apply(self.after)

    def undo(self) -> None:
        self._apply(self.before)

    def _apply(self, kept: dict[str, Any]) -> None:
        changes = {k: v.catalogue() if isinstance(v, Snapshot) else v for k, v in kept.items()}
        if self._reviewed:
            changes["reviewed"] = self._workspace.project.reviewed ^ self._reviewed
        self._workspace.update(**changes)

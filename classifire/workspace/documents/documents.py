"""Opening and saving the workspace's project, so that no work is ever lost."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from classifire.workspace.asking import Asking
from classifire.workspace.documents import opening
from classifire.workspace.documents.opening import EXAMPLE_NAME, Opened
from classifire.workspace.documents.recovery import Autosave, Unsaved
from classifire.workspace.documents.saving import SavedFile
from classifire.workspace.jobs import Jobs, Lane, explained
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.project import Project
from classifire.workspace.project.workspace import Workspace
from llmm_core.data.choices import ReadingOptions
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.source import Source
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

if TYPE_CHECKING:
    from llmm_core.data.audit.check import Report

LESSON_SUFFIX = ".lesson"
_AUTOSAVE_MILLISECONDS = 2000


class Documents(QObject):
    #: The file, the missing images or whether there are unsaved changes.
    changed = Signal()
    #: A file or folder was opened or saved.
    used = Signal(Path)
    checked = Signal()
    lesson_wanted = Signal(Path)
    #: Labelled images were opened, and not a project or a model.
    data_opened = Signal()
    reading_wanted = Signal()
    #: The project is about to be put away, so work that is under way must join it now.
    leaving = Signal()
    #: The project is being saved or autosaved, so a file will refer to its images.
    writing = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        #: Gives the settings that new data begins with, from the usual ones for such data.
        self.preferred: Callable[[Settings], Settings] = lambda usual: usual
        self._workspace = workspace
        self._file: SavedFile | None = None
        self.missing: frozenset[Source] = frozenset()
        #: What the check of the data found, once it is done.
        self.report: Report | None = None
        self._check_postponed = False
        #: Its own, so that a file that cannot be opened does not end a training.
        self.jobs = Jobs()
        self.asking = Asking()
        self.saves, self.checks = Lane(), Lane()
        self._saved: Project | None = workspace.project
        self._autosaved: Project | None = None
        #: Unsaved work on the project before this one, if any was put aside.
        self.left_behind: Unsaved | None = None
        #: The data of the lesson that is open, which the lesson can bring again.
        self.lesson_data: Collection[Catalogue] = ()
        self._autosave = Autosave("untitled")
        self._timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self.autosave)
        for source in (self.jobs, self.saves, self.checks):
            source.failed.connect(workspace.complain)
        workspace.changed.connect(self._note_change)
        workspace.data_changed.connect(self.check)

    @property
    def path(self) -> Path | None:
        return self._file.path if self._file else None

    @property
    def modified(self) -> bool:
        return self._saved is None or vars(self._saved) != vars(self._workspace.project)

    def open(self, path: Path) -> None:
        if path.suffix.lower() == LESSON_SUFFIX and not path.is_dir():
            self.lesson_wanted.emit(path)
            return

        def announce() -> None:
            self.used.emit(path)
            if self._file is None:
                self.data_opened.emit()

        read = partial(opening.open_any, path, self._workspace.cache)
        take = partial(self._take, then=announce)
        self.asking.run(self.jobs, "Opening", read, take, replaceable=True)

    def read_again(self, option: str, value: str | int) -> None:
        """With another choice about how the data is read. It can be undone, and the runs stay."""
        workspace, old = self._workspace, self._workspace.catalogue
        if not (old and old.source and old.splits.reading):
            return

        def use(new: Catalogue) -> None:
            if workspace.catalogue is old:
                fitting = self.preferred(opening.usual_settings(new))
                settings = workspace.settings if new.has_boxes == old.has_boxes else fitting
                workspace.edit("read the data in another way", catalogue=new, settings=settings)
                self.reading_wanted.emit()

        read = partial(opening.read_again, old, workspace.cache)
        options = old.splits.reading.options.answered(option, value)
        self.asking.run(self.jobs, "Opening", read, use, options, replaceable=True)

    def open_example(self, then: Callable[[], object] = lambda: None) -> None:
        self._open(opening.open_example(self._workspace.cache), then)

    def open_caltech(self) -> None:
        self._open(opening.open_caltech(self._workspace.cache))

    def open_project(self, project: Project, then: Callable[[], object]) -> None:
        """One that has no file."""
        self._take(Opened(project), then)

    def open_classes(self, folders: Sequence[Path]) -> None:
        self._open(opening.open_classes(folders, self._workspace.cache))

    def recover(self, unsaved: Unsaved) -> None:
        def adopt() -> None:
            version = self._file.version if self._file else None
            self._autosave = Autosave.taking_over(unsaved, version)
            self._file, self._saved = None, None
            self.changed.emit()

        self._open(opening.open_any(unsaved.path, self._workspace.cache), adopt)

    def open_test(self, path: Path) -> None:
        workspace = self._workspace

        def read(options: ReadingOptions) -> Work[tuple[Dataset, bool]]:
            like = workspace.catalogue.splits.train if workspace.catalogue else None
            test = yield from opening.open_test(path, workspace.cache, like, options)
            return test, bool(options.given)

        def use(found: tuple[Dataset, bool]) -> None:
            test, answered = found
            # A command has no options for its test data alone, so it will need a table.
            lost = {"source": None, "test_source": None} if answered else {}
            workspace.edit_data("open test data", lambda old: replace(old.with_test(test), **lost))  # type: ignore[arg-type]

        self.asking.run(self.jobs, "Opening", read, use)

    def add_images(self, paths: Sequence[Path], label: str | None) -> None:
        """To the class `label` or, with none, each folder as a class."""
        workspace = self._workspace

        def add(found: Dataset) -> None:
            workspace.edit_data("add images", lambda data: data.added(found.samples))
            workspace.report_left_out(found.rejected)

        self.jobs.enqueue("Adding images", opening.gather(paths, label, workspace.cache), add)

    def locate(self, folder: Path) -> None:
        def take(found: dict[Source, Sample]) -> None:
            self.missing = self.missing.difference(found)
            self._workspace.begin(opening.with_files(self._workspace.project, found))
            if not self.missing:
                self._workspace.tell(f"Found all {len(found):,} images.")

        work = opening.locate(self._workspace.project, self.missing, folder)
        self.jobs.enqueue("Looking for the images", work, take)

    def save(self, path: Path) -> None:
        """If others have changed the project's file, this saves beside it, so that both stay."""
        file = self._file
        if file is None or file.path.resolve() != path.resolve():
            file = SavedFile(path)
        project, autosave = self._workspace.project, self._autosave

        def write() -> Path:
            written = file.save(project)
            autosave.discard()
            return written

        def saved(written: Path) -> None:
            if autosave is self._autosave:
                self._file, self._autosaved = file, None
                self._saved = replace(project, name=written.stem)
                self._workspace.update(name=written.stem)
            if written.resolve() != path.resolve():
                self._workspace.warn(
                    f"{path.name} was changed by another window or program, and stays as it is. "
                    f"Your work is saved beside it, as {written.name}."
                )
            self.used.emit(written)

        self.writing.emit()
        self.saves.submit(path, write, saved)

    def autosave(self) -> None:
        if self._is_at_risk():
            self.autosave_as(self._workspace.project)

    def autosave_as(self, project: Project) -> None:
        """`project` is the open one, perhaps with work that is under way and has yet to join it."""
        self._timer.stop()
        self.writing.emit()
        write = partial(self._autosave.write, project)
        self.saves.submit("autosave", write, lambda _: setattr(self, "_autosaved", project))

    def put_away(self) -> None:
        """Leave the open project. Raises `InputError` if its unsaved work cannot be kept."""
        self.leaving.emit()
        self._timer.stop()
        self.saves.finish()
        try:
            if self._file and self._file.written_here and self._file.has_changed():
                # Others have replaced or removed what was saved here.
                self._saved = None
            if self._is_at_risk():
                self.writing.emit()
                self._autosave.write(self._workspace.project)
        except (InputError, OSError) as error:
            raise InputError(f"Your unsaved work cannot be kept. {explained(error)}") from error
        if not self.modified:
            self._autosave.discard()
        self._autosave.release()

    def _is_at_risk(self) -> bool:
        """The example or a lesson leaves nothing behind, until it is edited or has a file."""
        project = self._workspace.project
        catalogue = project.catalogue
        unedited = catalogue and catalogue.source and not catalogue.splits.train.has_marks
        given = (project.name == EXAMPLE_NAME and unedited) or catalogue in self.lesson_data
        playing = given and self.path is None and self._saved
        return self.modified and project is not self._autosaved and not playing

    def _open(self, work: Work[Opened], then: Callable[[], object] = lambda: None) -> None:
        self.jobs.enqueue("Opening", work, partial(self._take, then=then), replaceable=True)

    def _take(self, opened: Opened, then: Callable[[], object]) -> None:
        try:
            self.put_away()
        except InputError as error:
            self._workspace.complain(f"{error} Save it elsewhere first.")
            return
        self.left_behind = self._autosave.kept()
        project = opened.project
        if not (opened.file or project.results):
            project = replace(project, settings=self.preferred(project.settings))
        self._file, self.missing, self._saved = opened.file, opened.missing, project
        self._autosave, self.lesson_data = Autosave(project.name), ()
        self._workspace.begin(project)
        then()

    def _note_change(self) -> None:
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def postpone_check(self, postponed: bool) -> None:
        resumed, self._check_postponed = self._check_postponed and not postponed, postponed
        if resumed and self.report is None:
            self.check()

    def check(self) -> None:
        self.report = None
        self.checks.clear()
        self.checked.emit()
        if (catalogue := self._workspace.catalogue) and not self._check_postponed:
            self.checks.submit("check", partial(self._checking, catalogue), self._take_report)

    def _checking(self, catalogue: Catalogue) -> "Work[Report]":
        from llmm_core.data.audit.check import check

        return check(catalogue.splits, self._workspace.cache, self._workspace.store.copies)

    def _take_report(self, report: "Report") -> None:
        self.report = report
        self.checked.emit()

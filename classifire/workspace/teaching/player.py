"""Opening a lesson, and setting up the view for each of its steps."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from classifire.workspace.documents.opening import EXAMPLE_NAME
from classifire.workspace.project.project import Project, Result
from classifire.workspace.project.workspace import Notice
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode
from classifire.workspace.teaching.built_in import load_built_in
from classifire.workspace.teaching.lesson import (
    Lesson,
    LessonStep,
    UnpackedImages,
    filled_in,
    moments,
)
from llmm_core.features.backbones import weights
from llmm_core.progress import Work


class Player(QObject):
    #: The lesson, its step or that step's text.
    changed = Signal()
    #: The step's scene is in view, so the views' own controls can be set.
    arranged = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._workspace = session, session.workspace
        self.lesson: Lesson | None = None
        self.at = 0
        #: The step that waits for its training.
        self._awaited: LessonStep | None = None
        #: The data and the settings of the training that a step began.
        self._begun: object = None
        #: Those that the open project shows, even after its lesson has ended.
        self._images: UnpackedImages | None = None
        self._workspace.opened.connect(self._forget)
        session.documents.writing.connect(self._keep_images)
        session.training.changed.connect(self._follow_job)
        session.training.began.connect(lambda: setattr(self, "_begun", None))
        session.documents.lesson_wanted.connect(self.open)

    @property
    def step(self) -> LessonStep | None:
        steps = self.lesson.steps if self.lesson else ()
        return steps[self.at] if self.at < len(steps) else None

    @property
    def text(self) -> str:
        """The step's, with the figures of its run."""
        if not (self.lesson and self.step):
            return ""
        runs = self._runs_of(self.step) if self._awaited is None else []
        return filled_in(self.step.text, runs[-1].curve if runs else None)

    def begin(self, title: str) -> None:
        workspace = self._workspace
        self._load(load_built_in(title, workspace.cache, workspace.catalogue))

    def open(self, path: Path) -> None:
        from classifire.workspace.teaching.lesson_file import load_lesson

        self._load(load_lesson(path, self._workspace.cache))

    def take(self, lesson: Lesson | None, at: int = 0) -> None:
        """The view stays as it is."""
        self.lesson, self.at, self._awaited = lesson, at, None
        self.changed.emit()

    def end(self) -> None:
        self.take(None)

    def show(self, at: int) -> None:
        self.take(self.lesson, at)
        if self.lesson and (step := self.step):
            wanted = {"catalogue": self.lesson.data[step.data], "settings": step.settings}
            if wanted != {name: getattr(self._workspace, name) for name in wanted}:
                self._workspace.edit("the lesson's step", **wanted)
            self._session.navigation.show(step.tab)
            self._start_work(step)
            self._awaited = step
            self._follow_job()

    def _forget(self) -> None:
        self._images = None
        self.end()

    def _keep_images(self) -> None:
        if self._images:
            self._images.keep()

    def _load(self, work: Work[Lesson]) -> None:
        self._session.documents.jobs.enqueue("Opening", work, self._ask, replaceable=True)

    def _ask(self, lesson: Lesson) -> None:
        """Nothing is downloaded, and no training of the user's is cancelled, without a yes."""
        costs = []
        if self._workspace.jobs.busy and not (self._begun and self._session.training.running):
            costs.append("cancel the job that is running")
        for backbone in lesson.backbones:
            if not weights.is_installed():
                self._workspace.complain(f"{weights.HOW_TO_INSTALL}.")
                return
            if not weights.is_downloaded(backbone):
                size = f"{backbone.file_bytes / 1e6:.0f} MB"
                costs.append(f"download {backbone.title}'s weights once ({size})")
        if costs:
            begin = "Begin the lesson", partial(self._enter, lesson)
            text = f"This lesson will {', and '.join(costs)}."
            self._workspace.noticed.emit(Notice(text, "question", (begin,)))
        else:
            self._enter(lesson)

    def _enter(self, lesson: Lesson) -> None:
        """Any project but the plain example is put away, as it is when another is opened."""

        def play() -> None:
            self.lesson, self._images = lesson, lesson.images
            self._session.documents.lesson_data = tuple(lesson.data.values())
            self.show(0)

        project, first = self._workspace.project, lesson.steps[0]
        is_example = project.name == EXAMPLE_NAME and self._session.documents.path is None
        if is_example and not lesson.path and project.catalogue and project.catalogue.source:
            self._workspace.jobs.cancel()
            play()
        else:
            name = lesson.title if lesson.path else EXAMPLE_NAME
            project = Project(name, lesson.data[first.data], first.settings)
            self._session.documents.open_project(project, play)

    def _start_work(self, step: LessonStep) -> None:
        workspace, training = self._workspace, self._session.training
        wanted = workspace.catalogue, workspace.settings
        if training.running and self._begun == wanted:
            workspace.jobs.resume()
            return
        if training.running:
            workspace.jobs.cancel()
        fitting = self._runs_of(step)
        if step.train and fitting and workspace.result not in fitting:
            workspace.restore(fitting[-1])
        if step.train and not (fitting and (training.history or step.replay is None)):
            training.train()
            self._begun = wanted
        elif step.extract and not training.extracted:
            training.extract()

    def _runs_of(self, step: LessonStep) -> list[Result]:
        assert self.lesson is not None
        wanted = self.lesson.data[step.data], step.settings, ""
        runs = self._workspace.project.results
        return [run for run in runs if (run.catalogue, run.settings, run.remark) == wanted]

    def _follow_job(self) -> None:
        """The step's picture shows while its model trains, and the rest follows at the end."""
        if not (step := self._awaited):
            return
        self._show_picture(step)
        if not self._workspace.jobs.busy:
            self._awaited = None
            training, naming = self._session.training, self._session.viewer.naming
            moment = step.replay
            training.replay(
                moments(training.curve()).get(moment) if isinstance(moment, str) else moment
            )
            for key, name in step.density_names:
                naming.rename(key, name)
        # The viewer's lane answers in order, so this comes back after the step's scene.
        self._session.viewer.lane.submit(object(), lambda: None, partial(self._finish, step))
        self.changed.emit()

    def _show_picture(self, step: LessonStep) -> None:
        viewer, catalogue = self._session.viewer, self._workspace.catalogue
        samples = [entry.sample for entry in catalogue.entries] if catalogue else []
        files = [each.source for each in samples if step.image in (each.key, each.source.name)]
        if files:
            viewer.show(files[0])
        elif catalogue and viewer.file not in catalogue.by_file:
            viewer.show(catalogue.first_file)
        modes = {str(mode): mode for mode in (*Mode, *self._session.tasks.tools)}
        viewer.eraser.restore()
        viewer.set_mode(modes.get(step.mode or "", viewer.mode))
        viewer.set_label(step.label)
        viewer.set_part(step.part)
        viewer.set_comparing(step.compare)

    def _finish(self, step: LessonStep, _: None) -> None:
        if step is not self.step:
            return
        viewer = self._session.viewer
        if step.patch and viewer.scene:
            viewer.select(len(viewer.scene.panels) - 1, viewer.scene.panels[-1].row(*step.patch))
        if step.erased and self._awaited is None:
            viewer.eraser.erase(step.erased)
        self.arranged.emit()

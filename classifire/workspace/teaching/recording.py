"""Making a lesson of what is in view. Every change goes to its file at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab
from classifire.workspace.teaching.lesson import Lesson, LessonStep
from classifire.workspace.teaching.lesson_file import save_lesson
from classifire.workspace.teaching.player import Player
from llmm_core.errors import InputError


class LessonRecording:
    """It edits the `player`'s lesson. One past the last step is the place for a new one."""

    def __init__(self, session: Session, player: Player) -> None:
        self._session, self._workspace, self._player = session, session.workspace, player

    @property
    def _lesson(self) -> Lesson:
        assert self._player.lesson is not None
        return self._player.lesson

    def capture(self, text: str, controls: Mapping[str, str | bool], keep: Sequence[str]) -> bool:
        """In the place of the chosen step. Says whether what is in view could be recorded."""
        try:
            catalogue, step = self._in_view(text)
        except InputError as error:
            self._workspace.complain(str(error))
            return False
        lesson, at = self._lesson, self._player.at
        known = {each: name for name, each in lesson.data.items()}
        name = known.get(catalogue) or next(n for n in map(str, count()) if n not in lesson.data)
        step = step.model_copy(update={"data": name, "controls": controls, "keep": tuple(keep)})
        steps = (*lesson.steps[:at], step, *lesson.steps[at + 1 :])
        lesson = replace(lesson, steps=steps, data={**lesson.data, name: catalogue})
        self._keep(lesson, at if self._player.step else len(steps))
        return True

    def remove(self) -> None:
        steps = list(self._lesson.steps)
        del steps[self._player.at]
        self._keep(replace(self._lesson, steps=tuple(steps)), len(steps))

    def move_up(self) -> None:
        steps, at = list(self._lesson.steps), self._player.at
        steps.insert(at - 1, steps.pop(at))
        self._keep(replace(self._lesson, steps=tuple(steps)), at - 1)

    def retitle(self, title: str) -> None:
        if title.strip() and title.strip() != self._lesson.title:
            self._keep(replace(self._lesson, title=title.strip()), self._player.at)

    def finish(self) -> None:
        """The recording stays open if its file cannot be written."""
        lesson = self._lesson

        def end(_: None) -> None:
            if self._player.lesson is lesson:
                self._player.end()
            self._workspace.tell(f"Wrote {lesson.path}, with all its images. Hand out this file.")

        if lesson.steps:
            self._save(lesson, end)
        else:
            self._player.end()

    def _keep(self, lesson: Lesson, at: int) -> None:
        self._player.take(lesson, at)
        self._save(lesson)

    def _save(self, lesson: Lesson, then: Callable[[None], object] = lambda _: None) -> None:
        assert lesson.path is not None
        write = partial(save_lesson, lesson, lesson.path)
        self._session.documents.saves.submit(lesson.path, write, then)

    def _in_view(self, text: str) -> tuple[Catalogue, LessonStep]:
        """A model is not recorded, but the data and the settings that train it again."""
        workspace, viewer, training = self._workspace, self._session.viewer, self._session.training
        tab = self._session.navigation.tab
        run = None if tab is Tab.IMAGE and viewer.mode is Mode.POINTS else training.in_view
        catalogue = (run or workspace).catalogue
        if catalogue is None:
            raise InputError("A lesson needs images to train on. Open labelled images first.")
        if run and run is workspace.result and workspace.result.remark:
            remark = workspace.result.remark
            raise InputError(
                f"This model was {remark}, and a lesson cannot repeat that. Train again."
            )
        entry = catalogue.by_file.get(viewer.file) if viewer.file else None
        if viewer.file and not entry and tab in (Tab.IMAGE, Tab.CLASSIFY):
            raise InputError("A lesson holds only labelled images. Give this one a label first.")
        return catalogue, LessonStep(
            text=text,
            data="",
            settings=(run or workspace).settings,
            extract=training.extracted is not None,
            train=run is not None,
            replay=training.step.number if run and training.step else None,
            tab=tab,
            mode=str(viewer.mode),
            compare=viewer.comparing,
            image=entry.sample.key if entry else None,
            label=viewer.label,
            part=viewer.part,
            patch=viewer.patch and (viewer.patch.feature, viewer.patch.row),
            erased=tuple(sorted(viewer.eraser.erased)),
            density_names=tuple((viewer.naming.names or {}).items()) if run else (),
        )

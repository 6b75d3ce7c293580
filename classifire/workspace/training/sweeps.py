"""Trying many settings on the workspace's data: those that the user names, or a search."""

from functools import partial
from typing import TYPE_CHECKING, Any

from classifire.workspace.jobs import watched
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.training.attempt import Attempt
from classifire.workspace.training.training import Training
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.experiments.rows import Row
    from llmm_core.experiments.tune import Tuning


class Sweeps:
    def __init__(self, workspace: Workspace, training: Training) -> None:
        self._workspace, self._training = workspace, training

    def sweep(self, text: str) -> None:
        """Try every combination of `key=a,b,c` variations, which semicolons divide."""
        if attempt := self._training.attempt():
            work = _sweeping(attempt, text, self._workspace.project.sweep)
            self._workspace.jobs.start("Sweeping", self._listing(work), lambda _: None)

    def tune(self, seconds: float) -> None:
        """Search for better settings, and then train with them."""
        if attempt := self._training.attempt():
            work = _tuning(attempt, seconds)
            self._workspace.jobs.start("Tuning", self._listing(work), self._adopt)

    def _listing(self, work: Work[Any]) -> Work[Any]:
        """Each row goes into the project at once, so that a cancelled sweep can be resumed."""
        rows, workspace = [], self._workspace

        def collect(progress: Progress) -> None:
            if row := getattr(progress, "row", None):
                rows.append(row)
                workspace.jobs.deliver(partial(workspace.update, sweep=tuple(rows)))

        return watched(work, collect)

    def _adopt(self, tuning: "Tuning") -> None:
        self._workspace.edit("tune", settings=tuning.best.settings)
        found = ", ".join(f"{key} = {value}" for key, value in tuning.best.changes.items())
        self._training.train()
        self._workspace.tell(
            f"Of {len(tuning.rows)} tries, the best on validation images: "
            f"{found or 'the settings as they were'}."
        )


def _sweeping(attempt: Attempt, text: str, done: "tuple[Row, ...]") -> Work[Any]:
    from llmm_core.experiments.sweep import parse_variations, sweep

    vary = parse_variations(filter(str.strip, text.split(";")))
    data = yield from attempt.data()
    yield from sweep(data, attempt.settings, vary, done=done, store=attempt.store)


def _tuning(attempt: Attempt, seconds: float) -> "Work[Tuning]":
    from llmm_core.experiments.tune import tune

    data = yield from attempt.data()
    return (yield from tune(data, attempt.settings, seconds, store=attempt.store))

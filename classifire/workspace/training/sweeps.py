"""Trying many settings on the workspace's data: those that the user names, or a search."""

from functools import partial
from typing import TYPE_CHECKING, Any

from classifire.workspace.jobs import watched
from classifire.workspace.project.setting_words import row_words
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.training.attempt import Attempt
from classifire.workspace.training.sweep_plan import SweepPlan, Variations
from classifire.workspace.training.training import Training
from llmm_core.progress import Progress, Work
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.experiments.rows import Row
    from llmm_core.experiments.tune import Tuning


class Sweeps:
    def __init__(self, workspace: Workspace, training: Training) -> None:
        self._workspace, self._training = workspace, training
        self.plan = SweepPlan(workspace)

    def sweep(self) -> None:
        """Try every combination of the plan's values."""
        if attempt := self._training.attempt():
            work = _sweeping(attempt, self.plan.values, self._workspace.project.sweep)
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
        self._training.train()
        self._workspace.tell(
            f"Tuning trained {counted(len(tuning.rows), 'model')}. The best on the validation "
            f"images had {row_words(tuning.best)}."
        )


def _sweeping(attempt: Attempt, vary: Variations, done: "tuple[Row, ...]") -> Work[Any]:
    from llmm_core.experiments.sweep import sweep

    data = yield from attempt.data()
    yield from sweep(data, attempt.settings, vary, done=done, store=attempt.store)


def _tuning(attempt: Attempt, seconds: float) -> "Work[Tuning]":
    from llmm_core.experiments.tune import tune

    data = yield from attempt.data()
    return (yield from tune(data, attempt.settings, seconds, store=attempt.store))

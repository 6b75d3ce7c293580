"""The limit on false alarms or on misses. The model in use follows it, with no training."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QFrame

from classifire.views.kit.controls import Choice, column, label, row
from classifire.workspace.project.workspace import Workspace
from llmm_core.anomaly.task import AnomalyDetection, with_anomaly

if TYPE_CHECKING:
    from llmm_core.anomaly.evaluation import DefectEvaluation
    from llmm_core.anomaly.finder import DefectFinder

_RATES = 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2


def finder_in_use(workspace: Workspace) -> DefectFinder | None:
    result = workspace.result
    is_ours = result and isinstance(result.settings.task, AnomalyDetection)
    return cast("DefectFinder", result.predictor) if result and is_ours else None


def follow_limit(workspace: Workspace) -> None:
    """Give the run in use the limit of the settings, so that all views and exports agree."""
    result, finder, asked = workspace.result, finder_in_use(workspace), workspace.settings.task
    if not (result and finder and isinstance(asked, AnomalyDetection)):
        return
    limit = asked.model_dump(include={"false_alarms", "misses"})
    if limit == result.settings.task.model_dump(include=set(limit)):
        return
    if asked.misses and not len(finder.held_out.bad):
        return
    finder = finder.with_settings(with_anomaly(finder.settings, **limit))
    evaluations = cast("dict[str, DefectEvaluation]", result.evaluations)
    evaluations = {name: each.under(finder) for name, each in evaluations.items()}
    if "validation" in evaluations:
        finder = replace(finder, validation=evaluations["validation"].as_json())
    settings = with_anomaly(result.settings, **limit)
    new = replace(result, settings=settings, predictor=finder, evaluations=dict(evaluations))
    runs = (new if each.number == new.number else each for each in workspace.project.results)
    workspace.update(results=tuple(runs), current=new)


class LimitControl(QFrame):
    """Reads "Accept at most 2 % false alarms"."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.rate = Choice("The highest error rate that you accept", 1)
        self.error = Choice("The kind of error that this limit applies to", 9)
        self.rate.setFixedWidth(round(4.4 * self.fontMetrics().height()))
        choices = row(self.rate, (self.error, 1), spacing=4)
        self.setLayout(column(label("Accept at most", "caption"), choices, spacing=2))
        for choice in (self.rate, self.error):
            choice.chosen.connect(self._choose)
        workspace.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        finder, task = finder_in_use(self._workspace), self._workspace.settings.task
        self.setEnabled(bool(finder) and isinstance(task, AnomalyDetection))
        if finder and isinstance(task := finder.settings.task, AnomalyDetection):
            rate = task.misses or task.false_alarms
            self.rate.offer({each: f"{100 * each:g} %" for each in sorted({*_RATES, rate})}, rate)
            errors = {"false_alarms": "false alarms"}
            errors |= {"misses": "missed defects"} if len(finder.held_out.bad) else {}
            self.error.offer(errors, "misses" if task.misses else "false_alarms")

    def _choose(self) -> None:
        limit = {"misses": None, self.error.value: self.rate.value}
        settings = with_anomaly(self._workspace.settings, **limit)
        self._workspace.edit("change the threshold", settings=settings)

"""What the detector in view finds in the image in view, and why it boxed the chosen object."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Model, predictor_of
from llmm_core.data.images.source import Source
from llmm_core.detection.task import ObjectDetection
from llmm_core.progress import Work

if TYPE_CHECKING:
    from llmm_core.detection.detector import ObjectDetector
    from llmm_core.detection.findings import BoxExplanation, Detection, Findings


class Finder(QObject):
    #: The findings, the threshold or the chosen box.
    changed = Signal()
    #: `why` is another.
    explained = Signal()
    threshold_changed = Signal()

    def __init__(self, workspace: Workspace, lane: Lane) -> None:
        super().__init__()
        self._workspace, self._lane = workspace, lane
        #: The threshold that the user chose, and the run that it was chosen for.
        self._chosen: tuple[object, float] | None = None
        self.forget()
        workspace.opened.connect(self.forget)

    @property
    def own_threshold(self) -> float:
        task = self._workspace.result and self._workspace.result.predictor.settings.task
        return (task.threshold or 0.0) if isinstance(task, ObjectDetection) else 0.0

    @property
    def threshold(self) -> float:
        chosen = self._chosen
        return chosen[1] if chosen and chosen[0] is self._workspace.result else self.own_threshold

    @property
    def searching(self) -> bool:
        return bool(self.file and not (self.findings or self.problem))

    @property
    def boxes(self) -> list[Detection]:
        return self.findings.above(self.threshold) if self.findings else []

    def forget(self) -> None:
        self._lane.clear()
        self.file: Source | None = None
        self._model: Model | None = None
        self.findings: Findings | None = None
        self.why: BoxExplanation | None = None
        self.problem = ""

    def look_at(self, file: Source, model: Model) -> None:
        """Search, unless that is what it has done last."""
        if file != self.file or model is not self._model:
            self.forget()
            self.file, self._model = file, model
            work = partial(_searching, model, file, self.threshold)
            self._lane.submit("search", work, self._take, self._fail)
            self.changed.emit()

    def set_threshold(self, threshold: float) -> None:
        self._chosen = self._workspace.result, threshold
        if self.why and self.why.detection.score < threshold:
            self._take_reason(None)
        self.changed.emit()
        self.threshold_changed.emit()

    def choose(self, box: Detection) -> None:
        if self.findings:
            self._lane.submit(
                "why", partial(self.findings.explain, box), self._take_reason, self._fail
            )

    def _take(self, found: tuple[Findings, BoxExplanation | None]) -> None:
        self.findings, why = found
        self._take_reason(why)

    def _take_reason(self, why: BoxExplanation | None) -> None:
        self.why = why
        self.changed.emit()
        self.explained.emit()

    def _fail(self, problem: str) -> None:
        self.problem = problem
        self._take_reason(None)


def _searching(
    model: Model, file: Source, threshold: float
) -> Work[tuple[Findings, BoxExplanation | None]]:
    """With the reasons for the strongest box."""
    from llmm_core.detection.findings import searching

    findings = yield from searching(cast("ObjectDetector", predictor_of(model)), file)
    strong = findings.above(threshold)
    return findings, findings.explain(strong[0]) if strong else None

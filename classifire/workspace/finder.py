"""What the detector in use finds in the image in view, and why it boxed the chosen object."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.workspace import Workspace
from llmm_core.progress import Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.detection.findings import BoxExplanation, Detection, Findings


class Finder(QObject):
    #: The findings, the threshold or the chosen box.
    changed = Signal()
    #: `why` is another.
    explained = Signal()
    threshold_changed = Signal()
    #: Another detector is in use, or none.
    replaced = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.lane = workspace, Lane()
        self._file: Path | None = None
        self.detector: Classifier | None = None
        self.findings: Findings | None = None
        self.why: BoxExplanation | None = None
        self.threshold, self.problem = 0.0, ""
        workspace.opened.connect(self._forget)
        workspace.results_changed.connect(self._follow_model)

    @property
    def own_threshold(self) -> float:
        return (self.detector and self.detector.settings.detection.threshold) or 0.0

    @property
    def searching(self) -> bool:
        return bool(self.detector and self._file and not (self.findings or self.problem))

    @property
    def boxes(self) -> list[Detection]:
        return self.findings.above(self.threshold) if self.findings else []

    def look_at(self, file: Path | None) -> None:
        self.lane.clear()
        self._file, self.findings, self.why, self.problem = file, None, None, ""
        if file and self.detector:
            work = partial(_searching, self.detector, file, self.threshold)
            self.lane.submit("search", work, self._take, self._fail)
        self.changed.emit()

    def set_threshold(self, threshold: float) -> None:
        self.threshold = threshold
        if self.why and self.why.detection.score < threshold:
            self._take_reason(None)
        self.changed.emit()
        self.threshold_changed.emit()

    def choose(self, box: Detection) -> None:
        if self.findings:
            self.lane.submit(
                "why", partial(self.findings.explain, box), self._take_reason, self._fail
            )

    def _forget(self) -> None:
        self.detector = None
        self.look_at(None)
        self.replaced.emit()

    def _follow_model(self) -> None:
        result = self._workspace.result
        detector = result.classifier if result and result.finds_objects else None
        if detector is not self.detector:
            self.detector = detector
            self.threshold = self.own_threshold
            self.look_at(self._file)
            self.replaced.emit()
            self.explained.emit()
            self.threshold_changed.emit()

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
    detector: Classifier, file: Path, threshold: float
) -> Work[tuple[Findings, BoxExplanation | None]]:
    """With the reasons for the strongest box."""
    from llmm_core.detection.findings import searching

    findings = yield from searching(detector, file)
    strong = findings.above(threshold)
    return findings, findings.explain(strong[0]) if strong else None

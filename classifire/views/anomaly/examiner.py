"""What the model in view finds in the image in view, and the good patches nearest to one spot."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Lane, watched
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Model
from llmm_core.data.images.source import Source
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.anomaly.finder import DefectFinder
    from llmm_core.anomaly.findings import Inspection

_CLOSE_UP_SIDE = 210


class CloseUp(NamedTuple):
    source: Source
    pixels: np.ndarray


class ExaminedCell(NamedTuple):
    #: Among the watched cells.
    cell: int
    score: float
    pixels: np.ndarray
    #: The nearest first. Those whose images the project does not have are left out.
    good: list[CloseUp]


class Examiner(QObject):
    changed = Signal()
    #: Within a large picture. It is sent from the worker's thread.
    advanced = Signal(Progress)

    def __init__(self, workspace: Workspace, lane: Lane) -> None:
        super().__init__()
        self._workspace, self._lane = workspace, lane
        self.forget()
        workspace.opened.connect(self.forget)

    def forget(self) -> None:
        self._lane.clear()
        self.file: Source | None = None
        self.finder: DefectFinder | None = None
        self.inspection: Inspection | None = None
        self.spot: ExaminedCell | None = None
        self.problem = ""

    def look_at(self, file: Source, model: Model) -> None:
        """Inspect the image, unless only the threshold is new."""
        finder, old, found = cast("DefectFinder", model), self.finder, self.inspection
        if file == self.file and finder is old:
            return
        if file == self.file and old and old.scorer is finder.scorer and found and found.map:
            self.finder, self.inspection = finder, finder.inspection(found.map)
        else:
            self.forget()
            self.file, self.finder = file, finder
            self._lane.submit(
                "inspect", partial(self._inspecting, finder, file), self._take, self._fail
            )
        self.changed.emit()

    def cancel(self) -> None:
        self._lane.clear()
        self._fail("Cancelled.")

    def choose(self, cell: int) -> None:
        """One of the watched cells."""
        if self.finder and self.file and self.inspection:
            catalogues = (
                self._workspace.result and self._workspace.result.catalogue,
                self._workspace.catalogue,
            )
            entries = (entry for each in catalogues if each for entry in each.entries)
            sources = {sample.key: sample.source for _, sample in entries}
            work = partial(_spot, self.finder, self.file, self.inspection, cell, sources)
            self._lane.submit("spot", work, self._take_spot, self._fail)

    def _inspecting(self, finder: DefectFinder, file: Source) -> Work[Inspection]:
        return watched(finder.illustrating(file), self.advanced.emit)

    def _take(self, inspection: Inspection) -> None:
        assert inspection.map is not None
        self.inspection = inspection
        if len(scores := inspection.map.scores):
            self.choose(int(scores.argmax()))
        self.changed.emit()

    def _take_spot(self, spot: ExaminedCell) -> None:
        self.spot = spot
        self.changed.emit()

    def _fail(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()


def _spot(
    finder: DefectFinder, file: Source, found: Inspection, cell: int, sources: Mapping[str, Source]
) -> ExaminedCell:
    assert found.map is not None
    grid, good = found.map.grid, []
    row, column = np.argwhere(grid.watched)[cell].tolist()
    for key, frame in finder.nearest_good(grid, cell):
        # A good image that has gone since only leaves a gap.
        with suppress(KeyError, InputError):
            good.append(CloseUp(sources[key], finder.close_up(sources[key], frame, _CLOSE_UP_SIDE)))
    own = finder.close_up(file, grid.around(row, column), _CLOSE_UP_SIDE)
    return ExaminedCell(cell, float(found.map.scores[cell]), own, good)

"""What is kept of the steps of a training, in bounded memory however long it runs."""

from __future__ import annotations

import copy
import math
import threading
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.preparation import Prepared
    from llmm_core.task.settings import Settings
    from llmm_core.training.trainer import Step

T = TypeVar("T")

COLUMNS = ("step", "criterion", "train", "validation", "test")
MOST_POINTS = 2000
MOST_MODELS = 320
MOST_MODEL_BYTES = 128_000_000
_FEWEST_MODELS = 4


@dataclass(frozen=True, eq=False)
class Curve:
    #: (points, `COLUMNS`), with NaN for an error that was not measured.
    table: np.ndarray = field(default_factory=lambda: np.zeros((0, len(COLUMNS))))
    #: The steps that are worth a mark, such as splits.
    events: tuple[tuple[int, str], ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> np.ndarray:
        return self.table[:, COLUMNS.index(column)]

    def measured(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The steps at which a column has a value, and those values."""
        known = np.isfinite(self[column])
        return self["step"][known], self[column][known]


class _Thinning(Generic[T]):
    """At most `most` evenly spaced steps. Marked ones go last, and the newest is always there."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[T, bool]] = {}
        self._newest: dict[int, T] = {}
        self._stride = 1

    def add(self, number: int, item: T, marked: bool, most: int) -> None:
        self._newest = {number: item}
        if marked or number % self._stride == 0:
            self._kept[number] = item, marked
        while len(self._kept) > most:
            if all(marked or not number for number, (_, marked) in self._kept.items()):
                self._kept = dict(list(self._kept.items())[::2])
            else:
                self._stride *= 2
                self._kept = {n: e for n, e in self._kept.items() if e[1] or n % self._stride == 0}

    def copy(self) -> _Thinning[T]:
        twin = copy.copy(self)
        twin._kept = dict(self._kept)
        return twin

    def items(self) -> dict[int, T]:
        return {number: item for number, (item, _) in self._kept.items()} | self._newest


class Trace:
    """The curve of a training. The worker adds steps while the window reads."""

    def __init__(self) -> None:
        #: The newest step, whole, from which training can go on.
        self.last: Step | None = None
        self._lock = threading.RLock()
        self._points: _Thinning[tuple[list[float], str]] = _Thinning()

    def add(self, step: Step) -> None:
        errors = [step.errors.get(name, math.nan) for name in COLUMNS[2:]]
        with self._lock:
            point = [step.number, step.criterion, *errors], step.event
            self._points.add(step.number, point, bool(step.event), MOST_POINTS)
            self.last = step

    def curve(self) -> Curve:
        with self._lock:
            points = self._points.items()
        table = np.array([row for row, _ in points.values()]).reshape(-1, len(COLUMNS))
        return Curve(table, tuple((n, event) for n, (_, event) in points.items() if event))


class History(Trace):
    """With the models along the curve, to replay."""

    def __init__(
        self, prepared: Prepared, settings: Settings, earlier: History | None = None
    ) -> None:
        super().__init__()
        self.prepared, self.settings = prepared, settings
        #: The last step of the Gaussian start, once the conversion has been made.
        self.gmd: Step | None = None
        self._models: _Thinning[Step] = _Thinning()
        if earlier:
            self._points, self._models = earlier._points.copy(), earlier._models.copy()
            self.gmd = earlier.last if earlier.settings.model.kind == "gmd" else earlier.gmd

    def add(self, step: Step) -> None:
        size = 4 * sum(part.size for part in step.model.parts)
        size += sum(array.nbytes for array in step.held_out or ())
        most = min(MOST_MODELS, max(_FEWEST_MODELS, MOST_MODEL_BYTES // max(1, size)))
        with self._lock:
            if step.event == "LLMM":
                self.gmd = self.last
            self._models.add(step.number, replace(step, fold_models=()), bool(step.event), most)
            super().add(step)

    def steps(self) -> list[Step]:
        """Those that can be replayed, in order."""
        with self._lock:
            return list(self._models.items().values())

    def nearest(self, number: float) -> Step:
        return min(self.steps(), key=lambda step: abs(step.number - number))

    def classifier(self, step: Step) -> Classifier:
        from llmm_core.classifier.learning import classifier_at

        return classifier_at(self.prepared, self.settings, step)

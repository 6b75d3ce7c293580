"""What is kept of the steps of a training, in bounded memory however long it runs."""

from __future__ import annotations

import copy
import math
import threading
from dataclasses import replace
from operator import itemgetter
from typing import Generic, TypeVar

import numpy as np

from classifire.workspace.project.curve import COLUMNS, Curve
from llmm_core.training.step import BEST, SPLIT, Step

T = TypeVar("T")

MOST_POINTS = 2000
MOST_MODELS = 320
MOST_MODEL_BYTES = 128_000_000
_FEWEST_MODELS = 4
#: Most happens early, so this share of what is kept goes to the first steps.
_EARLY_SHARE = 0.2
RETURN = "back to the best"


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
        other = copy.copy(self)
        other._kept = dict(self._kept)
        return other

    def items(self) -> dict[int, T]:
        kept = {number: item for number, (item, _) in sorted(self._kept.items(), key=itemgetter(0))}
        return kept | self._newest


class History:
    """The curve of a training, and models to replay. The worker adds while the window reads."""

    def __init__(self, earlier: History | None = None) -> None:
        #: The newest step, whole.
        self.last: Step | None = None
        #: The last step of the Gaussian start, once the conversion has been made.
        self.baseline: Step | None = earlier.baseline if earlier else None
        self._lock = threading.Lock()
        self._points: _Thinning[tuple[list[float], str]] = _Thinning()
        self._models: _Thinning[Step] = _Thinning()
        if earlier:
            self._points, self._models = earlier._points.copy(), earlier._models.copy()

    def add(self, step: Step) -> None:
        with self._lock:
            if step.event == "LLMM":
                self.baseline = self.last
            if step.repeats is not None and step.event == BEST:
                # The mark belongs to the step that was best, which may have been dropped since.
                self._keep(replace(step, number=step.repeats))
                step = replace(step, event=RETURN)
            self._keep(step)
            self.last = step

    def _keep(self, step: Step) -> None:
        errors = [step.errors.get(name, math.nan) for name in COLUMNS[2:]]
        point = [step.number, step.criterion, *errors], step.event
        size = 4 * sum(part.size for part in step.model.parts)
        size += sum(array.nbytes for array in step.held_out or ())
        size += sum(2 * g.means.nbytes for own in (step.gaussians or {}).values() for g in own)
        most = min(MOST_MODELS, max(_FEWEST_MODELS, MOST_MODEL_BYTES // max(1, size)))
        marked = bool(step.event) or step.number < int(_EARLY_SHARE * most)
        self._points.add(step.number, point, marked, MOST_POINTS)
        self._models.add(step.number, replace(step, fold_models=()), marked, most)

    def curve(self) -> Curve:
        with self._lock:
            points = self._points.items()
        table = np.array([row for row, _ in points.values()]).reshape(-1, len(COLUMNS))
        return Curve(table, tuple((n, event) for n, (_, event) in points.items() if event))

    def steps(self) -> list[Step]:
        """Those that can be replayed, in order."""
        with self._lock:
            return list(self._models.items().values())

    def since_split(self, step: Step) -> list[Step]:
        """The kept steps of EM that have led to `step`, and that itself."""
        steps = [step]
        for earlier in reversed(self.steps()):
            if earlier.number < step.number and steps[0].note not in ("", SPLIT):
                steps.insert(0, earlier)
        return steps

    def nearest(self, number: float) -> Step:
        return min(self.steps(), key=lambda step: abs(step.number - number))

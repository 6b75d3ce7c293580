"""The playground's drawing, and its trainings."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.training.history import History
from classifire.workspace.training.replay import Replay
from llmm_core.inspection.patch_map import PatchMap, Scatter, map_patches
from llmm_core.inspection.plane import Plane
from llmm_core.playground.cases import BAG_SIZE, CASES, Case
from llmm_core.playground.drawing import BOARD, Drawing
from llmm_core.playground.trial import Trial, try_out
from llmm_core.progress import Work
from llmm_core.training.step import Step

#: In the units of the board.
BRUSH_RADIUS = 0.9
_DAB_DOTS, _FIRST_DAB_DOTS, _DAB_SPACING = 12, 40, 0.3
_PLANE = Plane(np.zeros(2), np.eye(2), np.eye(2), BOARD)
_OWN_DRAWING = (
    "This is your own drawing. Can you draw classes that one density cannot separate, or that the "
    "fitted Gaussians get wrong?"
)


@dataclass(frozen=True, eq=False)
class TrialView:
    trial: Trial
    step: Step
    map: PatchMap
    #: The borders of the Gaussians, once training has left them.
    earlier: np.ndarray | None


class Playground(Replay):
    #: The drawing or a choice has changed, and the training has yet to follow.
    drawn = Signal()

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self._lane, self._random = lane, np.random.default_rng(0)
        self.case, self.densities, self.bag_size = CASES[-1], 1, BAG_SIZE
        self.drawing, self._before = Drawing(), list[Drawing]()
        #: By densities: the chosen number's, and that of one density to compare it with.
        self.trials: dict[int, Trial] = {}
        self.problem = ""
        self._history: History | None = None
        self._last_dab: np.ndarray | None = None
        #: Whether the Gaussians are shown after the next training, and not its end.
        self.shows_fit = False

    @property
    def history(self) -> History | None:
        return self._history

    @property
    def trial(self) -> Trial | None:
        return self.trials[max(self.trials)] if self.trials else None

    @property
    def can_undo(self) -> bool:
        return bool(self._before)

    @property
    def moral(self) -> str:
        return _OWN_DRAWING if self._before else self.case.moral

    def begin(self, case: Case) -> None:
        self.case, self.densities, self.bag_size = case, case.densities, BAG_SIZE
        self.drawing, self._before = case.drawing(), []
        self.learn()

    def set_densities(self, densities: int) -> None:
        self.densities = densities
        self.learn()

    def set_bag_size(self, size: int) -> None:
        self.bag_size = size
        self.learn()

    def show_end(self, *, fit: bool) -> None:
        """Of the training for the fit, or of that for the decision."""
        self.shows_fit = fit
        self.replay(self.trial.fitted.number if fit and self.trial else None)

    def begin_stroke(self) -> None:
        self._before.append(self.drawing)
        self._last_dab = None

    def brush(self, to: np.ndarray, sides: tuple[int, ...]) -> None:
        """Go on with the stroke. With no `sides` it erases. Its speed makes no difference."""
        last, dabs, count = self._last_dab, to[None], _FIRST_DAB_DOTS
        if last is not None:
            steps = int(np.linalg.norm(to - last) / _DAB_SPACING)
            dabs, count = np.linspace(last, to, steps + 1)[1:], _DAB_DOTS
        for self._last_dab in dabs:
            if not sides:
                self.drawing = self.drawing.without(self._last_dab, BRUSH_RADIUS)
            for side in sides:
                dots = self._random.normal(self._last_dab, BRUSH_RADIUS / 2, (count, 2))
                self.drawing = self.drawing.with_dots(dots, side)
        self.drawn.emit()

    def undo(self) -> None:
        self.drawing = self._before.pop()
        self.learn()

    def learn(self) -> None:
        drawing, size, counts = self.drawing, self.bag_size, sorted({1, self.densities})
        if self.trials:
            self.shows_fit = bool(self.replayed and self.replayed.gaussians)

        def work() -> Work[dict[int, Trial]]:
            trials = {}
            for densities in counts:
                trials[densities] = yield from try_out(drawing, densities, size)
            return trials

        self._lane.submit("trials", work, self._take, lambda problem: self._take({}, problem))
        self.drawn.emit()

    def view(self) -> TrialView | None:
        """During a stroke, the new dots lie on the last model."""
        trial, history = self.trial, self._history
        if trial is None or history is None:
            return None
        step = self.replayed or trial.steps[-1]
        scatter = Scatter(_PLANE, self.drawing.points, self.drawing.sides, (0, 1))
        trail = [each.gaussians[0] for each in history.since_split(step) if each.gaussians]
        fitted = None if step.gaussians else map_patches(scatter, trial.fitted.model.parts[0])
        shown = map_patches(scatter, step.model.parts[0], None, trail)
        return TrialView(trial, step, shown, fitted.borders if fitted else None)

    def _take(self, trials: dict[int, Trial], problem: str = "") -> None:
        self.pause_replay()
        self.trials, self.problem, self.replayed, self._history = trials, problem, None, None
        if trial := self.trial:
            self._history = History()
            for step in trial.steps:
                self._history.add(step)
            if self.shows_fit:
                self.replayed = self._history.nearest(trial.fitted.number)
        self.curve_changed.emit()
        self.model_changed.emit()

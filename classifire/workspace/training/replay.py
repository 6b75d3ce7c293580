"""Going back and forth among the kept steps of a training."""

from bisect import bisect_left

from PySide6.QtCore import QObject, QTimer, Signal

from classifire.workspace.project.curve import Curve
from classifire.workspace.training.history import History
from llmm_core.training.step import Step

_STEP_MILLISECONDS, _EVENT_MILLISECONDS = 180, 700
#: Less and less happens after an event, so playing skips one more step after each this many.
_STEPS_A_SKIP = 12


class Replay(QObject):
    #: The curve has grown or is another.
    curve_changed = Signal()
    #: The model to show is another: a newer step, a replayed one or another run's.
    model_changed = Signal()
    playing_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        #: The step that is being replayed.
        self.replayed: Step | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._play_on)

    @property
    def history(self) -> History | None:
        raise NotImplementedError

    @property
    def running(self) -> bool:
        """Whether steps are still to come."""
        return False

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def step(self) -> Step | None:
        """The step in view, unless that is a finished model."""
        return self.replayed or (self.history.last if self.running and self.history else None)

    def curve(self) -> Curve:
        return self.history.curve() if self.history else Curve()

    def replay(self, number: float | None) -> None:
        """Show the model of the kept step nearest to `number` or, with none, the newest."""
        self.pause_replay()
        self._show(number)

    def nudge(self, by: int) -> None:
        """Go this many kept steps on, or back."""
        if steps := self._steps():
            self.replay(steps[min(max(self._place(steps) + by, 0), len(steps) - 1)].number)

    def play_replay(self) -> None:
        """Slowly enough to be watched: from the step in view or, at the end, from the first."""
        if steps := self._steps():
            self._show((self.replayed or steps[0]).number)
            self._timer.start(_EVENT_MILLISECONDS)
            self.playing_changed.emit()

    def pause_replay(self) -> None:
        if self.playing:
            self._timer.stop()
            self.playing_changed.emit()

    def _steps(self) -> list[Step]:
        return self.history.steps() if self.history else []

    def _place(self, steps: list[Step]) -> int:
        if self.replayed is None:
            return len(steps) - 1
        return bisect_left(steps, self.replayed.number, key=lambda step: step.number)

    def _play_on(self) -> None:
        if self.replayed and (steps := self._steps()):
            now = self._place(steps)
            events = [at for at, step in enumerate(steps) if step.event]
            since = now - max((at for at in events if at <= now), default=0)
            ahead = min((at for at in events if at > now), default=len(steps) - 1)
            self._show(steps[min(now + 1 + since // _STEPS_A_SKIP, ahead)].number)
        if self.replayed:
            self._timer.start(_EVENT_MILLISECONDS if self.replayed.event else _STEP_MILLISECONDS)
        else:
            self.playing_changed.emit()

    def _show(self, number: float | None) -> None:
        history = self.history
        step = history.nearest(number) if history and number is not None else None
        if history and history.last and step and step.number == history.last.number:
            step = None
        if step is not self.replayed:
            self.replayed = step
            self.model_changed.emit()

"""Erasing patches of the image in view, to see what the model says without them."""

from collections.abc import Callable, Iterable

import numpy as np
from PySide6.QtCore import QObject, Signal

from classifire.workspace.viewing.judgement import Judgement

_STRONGEST_SHARE = 0.05


class Eraser(QObject):
    #: Patches were erased from the evidence for this class. `changed` follows.
    used = Signal(str)
    changed = Signal()

    def __init__(self, in_view: Callable[[], Judgement | None]) -> None:
        super().__init__()
        self._in_view = in_view
        #: What was erased after each stroke.
        self._strokes: list[frozenset[int]] = []

    @property
    def erased(self) -> frozenset[int]:
        return self._strokes[-1] if self._strokes else frozenset()

    def erase(self, rows: Iterable[int], same_stroke: bool = False) -> None:
        judgement = self._in_view()
        if judgement and (erased := self.erased.union(rows)) != self.erased:
            self._strokes = [*(self._strokes[:-1] if same_stroke else self._strokes), erased]
            self.used.emit(judgement.label)
            self.changed.emit()

    def erase_strongest(self) -> None:
        if judgement := self._in_view():
            ranked = np.argsort(-judgement.evidence).tolist()
            left = [row for row in ranked if row not in self.erased]
            self.erase(left[: max(1, round(_STRONGEST_SHARE * len(ranked)))])

    def undo(self) -> None:
        """Bring back the patches of the last stroke."""
        self._strokes = self._strokes[:-1]
        self.changed.emit()

    def restore(self) -> None:
        if self.erased:
            self.forget()
            self.changed.emit()

    def forget(self) -> None:
        """Without a signal, for a caller that changes the view anyway."""
        self._strokes = []

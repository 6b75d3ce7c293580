"""How many objects were found, the threshold, and the chosen box's alignment and evidence."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame

from classifire.views.detection.finder import Finder
from classifire.views.kit.controls import Elided, Slider, button, column, holding, label, row, tip
from classifire.views.kit.painting import as_grey_image
from classifire.views.viewer.canvas import Camera, ImageCanvas
from classifire.views.viewer.overlays import overlays_for
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode
from classifire.workspace.viewing.scene import ImageScene
from llmm_core.wording import chance, counted, signed

_TICKS_A_UNIT = 20
_WIDE = 1.8
#: The search keeps no weaker box.
_WEAKEST = -6


class FindingsPanel(QFrame):
    def __init__(self, session: Session, finder: Finder) -> None:
        super().__init__()
        self._workspace, self._viewer = session.workspace, session.viewer
        self._finder = finder
        self._close_up: ImageScene | None = None
        self.title, self.outdated = Elided(role="title"), label("Out of date", "badge")
        self.threshold, self.detail = Elided(role="muted"), label(role="muted", wrap=True)
        self.slider = Slider(-2 * _WEAKEST * _TICKS_A_UNIT, "Threshold")
        self.slider.setMinimum(_WEAKEST * _TICKS_A_UNIT)
        self.slider.setToolTip(
            tip("Only boxes that score at least this are counted. A score of 0 means 50 %.")
        )
        self.reset = button(
            "Reset",
            lambda: finder.set_threshold(finder.own_threshold),
            "Go back to the model's own threshold.",
            "link",
        )
        modes = Mode.ALIGNMENT, Mode.EVIDENCE
        self.canvases = {mode: ImageCanvas(Camera()) for mode in modes}
        pictures = []
        for mode, canvas in self.canvases.items():
            canvas.setCursor(Qt.CursorShape.PointingHandCursor)
            canvas.setToolTip(tip("Click to enlarge."))
            canvas.margin = 0
            canvas.picked.connect(partial(self._enlarge, mode))
            pictures.append(column((canvas, 1), label(mode.capitalize(), "caption"), spacing=2))
        self._arrangement = row(*((each, 1) for each in pictures), spacing=4)
        self._pictures = holding(self._arrangement)
        head = row((self.title, 1), self.outdated)
        parts = head, row((self.threshold, 1), self.reset), self.slider, self.detail
        self.setLayout(
            column(*parts, (self._pictures, 99), None, margins=(14, 8, 12, 4), spacing=6)
        )
        self.slider.valueChanged.connect(lambda tick: finder.set_threshold(tick / _TICKS_A_UNIT))

    def present(self, close_up: ImageScene | None) -> None:
        finder = self._finder
        count = f"{counted(len(finder.boxes), 'object')} found"
        self.title.setText("Searching…" if finder.searching else count)
        self.outdated.setVisible(bool(self._workspace.outdated()))
        self.threshold.setText(f"Threshold {signed(finder.threshold)}")
        self.reset.setEnabled(finder.threshold != finder.own_threshold)
        self.slider.show_value(finder.threshold * _TICKS_A_UNIT)
        self._pictures.setVisible(close_up is not None)
        if close_up and (box := finder.why and finder.why.detection):
            self.detail.setText(f"{box.label} {chance(box.probability)}, score {signed(box.score)}")
            self._show(close_up)
        elif finder.boxes:
            self.detail.setText("Click a box to see its alignment and evidence.")
        else:
            hint = "" if finder.searching else "Lower the threshold to see weaker boxes."
            self.detail.setText(finder.problem or hint)

    def _show(self, close_up: ImageScene) -> None:
        panel = close_up.panels[0]
        self._arrange(panel.picture.width / panel.picture.height)
        if close_up is self._close_up or panel.judgement is None:
            return
        self._close_up, photo = close_up, as_grey_image(close_up.photo)
        cool = replace(panel, judgement=replace(panel.judgement, heat=None))
        for (mode, canvas), own in zip(self.canvases.items(), (cool, panel), strict=True):
            overlays = overlays_for(own, mode, own.layers[:1])
            canvas.present(photo, own, overlays, np.zeros(0, np.intp))

    def _arrange(self, shape: float) -> None:
        """Side by side or, if they are wide, one over the other."""
        wide, ways, line = shape > _WIDE, QBoxLayout.Direction, self.fontMetrics().height()
        self._arrangement.setDirection(ways.TopToBottom if wide else ways.LeftToRight)
        width = (self.maximumWidth() - 30) // (1 if wide else 2)
        self._pictures.setMaximumHeight((round(width / max(shape, 0.6)) + line + 4) * (1 + wide))

    def _enlarge(self, mode: Mode, _row: object) -> None:
        self._viewer.set_mode(mode)

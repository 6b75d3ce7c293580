"""The current image beside the grid, under the patches that speak for its suggestion."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from classifire.views.kit.controls import Elided, breakable, button, column, label, row
from classifire.views.kit.painting import as_image, fitted, smooth
from classifire.views.kit.theme import colour
from classifire.workspace.session import Session
from llmm_core.data.images.source import Source
from llmm_core.inspection.glyphs import read_photo
from llmm_core.task.layers import painted
from llmm_core.wording import signed

if TYPE_CHECKING:
    from llmm_core.labelling.reason import Reason

_SIDE = 900


class Photo(QWidget):
    #: Where it was clicked, in shares of its width and height.
    pointed = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setAccessibleName("The current image")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def frame(self) -> QRectF:
        return fitted(self.image.size(), QRectF(self.rect()))

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("stage"))
            smooth(painter)
            painter.drawImage(self.frame(), self.image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame = self.frame()
        if not self.image.isNull() and frame.contains(event.position()):
            at = event.position() - frame.topLeft()
            self.pointed.emit(at.x() / frame.width(), at.y() / frame.height())


class Preview(QFrame):
    def __init__(self, session: Session, *buttons: QWidget) -> None:
        super().__init__()
        self._workspace, self._lane = session.workspace, session.new_lane()
        #: The image that is drawn, and why it gets its suggestion.
        self.file: Source | None = None
        self.reason: Reason | None = None
        self._plain = self._painted = QImage()
        self.photo, self._name = Photo(), Elided(role="strong")
        self.words = label(role="caption", wrap=True)
        self.words.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.words.setMinimumHeight(3 * self.fontMetrics().height())
        self.why = button("Reason", self._draw, "Switch between the evidence and the plain photo.")
        self.why.setCheckable(True)
        self.why.setChecked(True)
        tools = row(self.why, *buttons, None, spacing=6)
        self.setLayout(column((self.photo, 1), self._name, self.words, tools, spacing=4))
        self._take(None, QImage(), QImage(), None)

    def show_image(
        self, file: Source | None, explain: Callable[[], Reason | None] = lambda: None
    ) -> None:
        """`explain` is called off the window's thread."""
        if file is None:
            self._lane.clear()
            self._take(None, QImage(), QImage(), None)
            return
        reading = self._workspace.image_settings.reading

        def look() -> tuple[Source, QImage, QImage, Reason | None]:
            pixels, reason = read_photo(file, _SIDE, reading), explain()
            under = as_image(painted(pixels, [reason.heat])) if reason else QImage()
            return file, as_image(pixels), under, reason

        def fail(problem: str) -> None:
            self._take(file, QImage(), QImage(), None)
            self.words.setText(breakable(problem))

        self._lane.submit("look", look, lambda found: self._take(*found), fail)

    def _take(self, file: Source | None, plain: QImage, under: QImage, why: Reason | None) -> None:
        self.file, self._plain, self._painted, self.reason = file, plain, under, why
        self._name.setText(file.name if file else "No image is selected")
        self.why.setEnabled(why is not None)
        self._draw()

    def _draw(self) -> None:
        reason = self.reason if self.why.isChecked() else None
        self.photo.image = self._painted if reason else self._plain
        self.photo.update()
        self.words.setText(breakable(_in_words(reason)) if reason else "")


def _in_words(reason: Reason) -> str:
    patches = float(reason.heat.values.sum())
    return (
        f"Orange is evidence for {reason.label}, and blue for {reason.rival}. The patches add "
        f"{signed(patches, 1)} to the log odds, and the bias {signed(reason.bias, 1)}."
    )

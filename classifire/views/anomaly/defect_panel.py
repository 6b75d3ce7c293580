"""The verdict with its threshold, and the chosen spot beside the good patches most like it."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from classifire.views.anomaly.examiner import ExaminedCell, Examiner
from classifire.views.anomaly.limit import LimitControl
from classifire.views.kit import painting
from classifire.views.kit.controls import Elided, button, column, label, row, tip
from classifire.views.kit.staging import backstage
from classifire.views.kit.theme import colour, scaled_font
from classifire.workspace.session import Session
from llmm_core.anomaly.findings import Inspection
from llmm_core.anomaly.grids import SHOWN_CELLS
from llmm_core.progress import Progress
from llmm_core.wording import counted

_GAP = 6
_NO_IMAGES = "To see similar good patches here, open the project with the training images."


class SpotPictures(QWidget):
    """Two by two: the spot, and the three nearest good patches."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("The chosen spot and the nearest good patches")
        self.spot: ExaminedCell | None = None
        self._is_defect = False

    def present(self, spot: ExaminedCell | None, threshold: float) -> None:
        self.spot, self._is_defect = spot, bool(spot and spot.score > threshold)
        names = ", ".join(each.source.name for each in spot.good) if spot else ""
        self.setToolTip(tip(names and f"The most similar patches of good parts are from {names}."))
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 6 * self.fontMetrics().height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        if (spot := self.spot) is None:
            return
        line = self.fontMetrics().height() + _GAP
        side = min((self.width() - _GAP) / 2, self.height() / 2 - line)
        captions = f"This spot, {spot.score:.2f}", "Nearest good", "2nd nearest", "3rd nearest"
        pictures = spot.pixels, *(each.pixels for each in spot.good)
        with QPainter(self) as painter:
            painting.smooth(painter)
            painter.setFont(scaled_font(self.font(), 0.88))
            for at, (pixels, caption) in enumerate(zip(pictures, captions, strict=False)):
                box = QRectF(at % 2 * (side + _GAP), at // 2 * (side + line), side, side)
                painting.draw_rounded(painter, box, painting.as_image(pixels))
                rim = side * (1 - 1 / SHOWN_CELLS) / 2
                ink = colour("for") if self._is_defect and not at else QColor(255, 255, 255, 170)
                painting.outline(painter, box.adjusted(rim, rim, -rim, -rim), ink, 1.2, 0)
                below = QRectF(box.left(), box.bottom(), side, line - _GAP / 2)
                painting.write(painter, below, caption, "muted")


class DefectPanel(QFrame):
    def __init__(self, session: Session, examiner: Examiner) -> None:
        super().__init__()
        self._workspace, self._examiner = session.workspace, examiner
        self.title, self.outdated = Elided(role="title"), label("Out of date", "badge")
        self.detail, self.note = label(wrap=True), label(role="caption", wrap=True)
        self.cancel = button("Cancel", examiner.cancel, role="link")
        self.limit, self.pictures = backstage(LimitControl(self._workspace)), SpotPictures()
        head = row((self.title, 1), self.outdated, self.cancel)
        parts = head, self.detail, self.note, self.limit, (self.pictures, 1)
        self.setLayout(column(*parts, margins=(14, 8, 12, 4), spacing=6))
        examiner.advanced.connect(self._show_progress)

    def present(self, found: Inspection | None) -> None:
        spot, problem = self._examiner.spot if found else None, self._examiner.problem
        self.outdated.setVisible(bool(self._workspace.outdated()))
        self.cancel.hide()
        self.pictures.present(spot, found.threshold if found else 0)
        if found is None:
            self.title.setText("Not inspected" if problem else "Inspecting…")
            self.detail.setText(problem)
        else:
            count = len(found.defects)
            self.title.setText(counted(count, "defect") if count else "Good")
            area = f" The marked area is {found.area:,.0f} pixels." * bool(count)
            side = "above" if count else "below"
            self.detail.setText(
                f"The score {found.score:.2f} is {side} the threshold {found.threshold:.2f}.{area}"
            )
        notes = [self._truth() if found else "", _NO_IMAGES if spot and not spot.good else ""]
        self.note.setText(" ".join(filter(None, notes)))
        self.note.setVisible(any(notes))

    def _truth(self) -> str:
        catalogue, file = self._workspace.catalogue, self._examiner.file
        entry = catalogue.by_file.get(file) if catalogue and file else None
        if entry is None:
            return ""
        result = self._workspace.result
        final = result is not None and self._examiner.finder is result.predictor
        learned = result is not None and final and entry.sample.key in result.predictor.learned
        return (
            f"It is labelled {entry.sample.label}"
            + ", and the model learned from it" * learned
            + "."
        )

    def _show_progress(self, progress: Progress) -> None:
        if not (self._examiner.inspection or self._examiner.problem):
            self.detail.setText(f"{progress.stage}: {progress.done:,} of {progress.total:,}")
            self.cancel.show()

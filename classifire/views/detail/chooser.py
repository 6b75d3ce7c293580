"""A small window for the smallest detail and the region. Each change is a setting's at once."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QSpinBox, QWidget

from classifire.views.detail.canvases import Glass, RegionCanvas
from classifire.views.kit.controls import button, column, heading, label, row
from classifire.views.kit.painting import as_image
from classifire.workspace.session import Session
from classifire.workspace.viewing.detail import Seen
from llmm_core.data.images.source import Source
from llmm_core.features.picture import ImageSettings
from llmm_core.inspection.glyphs import read_photo
from llmm_core.wording import counted

_PHOTO_SIDE = 1200
#: The glass shows this share of the picture's shorter side, or this many details if that is less.
_GLASS_SHARE, _GLASS_DETAILS = 0.2, 10
#: The first detail is this many times finer than what the whole picture shows.
_FIRST_GAIN = 4


class DetailChooser(QDialog):
    def __init__(self, host: QWidget, session: Session) -> None:
        super().__init__(host)
        self.setWindowTitle("Detail and region")
        self._workspace, self._viewer, self._lane = (
            session.workspace,
            session.viewer,
            session.new_lane(),
        )
        self._seen: Seen | None = None
        self._centre = QPointF(0.5, 0.5)
        self.canvas, self.glass, self.summary = RegionCanvas(), Glass(), label(wrap=True)
        self.keep = QCheckBox("Keep things as small as")
        self.detail = QSpinBox(minimum=1, maximum=100_000, suffix=" px")
        self.detail.setKeyboardTracking(False)
        self.detail.setAccessibleName("Smallest detail")
        self.whole = button("Whole picture", partial(self._workspace.set, "image.region", ()))
        hint = "Drag to draw the region to look at. Click on a small thing to see it enlarged."
        done = button("Done", self.accept, role="primary")
        for each in (self.whole, done):
            each.setAutoDefault(False)
        self.summary.setFixedWidth(self.glass.width())
        side = column(
            heading("What the model sees"),
            self.glass,
            row(self.keep, self.detail),
            self.summary,
            None,
        )
        self.setLayout(
            column(
                (row((self.canvas, 1), side, spacing=14), 1),
                row((label(hint, "muted", wrap=True), 1), self.whole, done),
                margins=14,
            )
        )
        self.resize(880, 520)
        self.canvas.drawn.connect(partial(self._workspace.set, "image.region"))
        self.canvas.clicked.connect(self._magnify)
        self.keep.clicked.connect(self._set_detail)
        self.detail.valueChanged.connect(self._set_detail)
        self._workspace.settings_changed.connect(self._refresh)
        self._viewer.file_changed.connect(self._refresh)

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, _event: QHideEvent) -> None:
        self._lane.clear()
        self._seen = None

    def _set_detail(self) -> None:
        self._workspace.set("image.detail", self.detail.value() if self.keep.isChecked() else None)

    def _refresh(self) -> None:
        image, file = self._workspace.image_settings, self._viewer.file
        if not self.isVisible() or file is None:
            return
        self.keep.setChecked(image.detail is not None)
        self.detail.setEnabled(image.detail is not None)
        if image.detail is not None:
            self._show_detail(image.detail)
        self.whole.setEnabled(bool(image.region))
        left, top, right, bottom = image.region or (0, 0, 1, 1)
        self.canvas.region = QRectF(left, top, right - left, bottom - top)
        self.canvas.update()
        self._lane.submit(
            "picture", partial(_opened, file, image), self._take, self.summary.setText
        )

    def _show_detail(self, pixels: float) -> None:
        self.detail.blockSignals(True)
        self.detail.setValue(round(pixels))
        self.detail.blockSignals(False)

    def _take(self, opened: tuple[np.ndarray, Seen]) -> None:
        photo, seen = opened
        self.canvas.photo, self._seen = as_image(photo).copy(), seen
        (width, height), (down, across) = seen.original_size, seen.pixels.shape[:2]
        text = f"This picture of {width:,} × {height:,} pixels is seen at {across:,} × {down:,}"
        if seen.tiles > 1:
            text += f", in {counted(seen.tiles, 'tile')}. More tiles take more time."
        else:
            text += f". Things under about {seen.lost_below:,} pixels may be lost."
        if self._workspace.catalogue and self._workspace.catalogue.has_boxes:
            text = "The search finds objects of at least this size, with centres in the region."
        self.summary.setText(text)
        if not self.keep.isChecked():
            self._show_detail(seen.lost_below / _FIRST_GAIN)
        self._magnify(self._centre)

    def _magnify(self, centre: QPointF) -> None:
        if self._seen is None:
            return
        size, detail = np.array(self._seen.original_size), self.detail.value()
        side = min(_GLASS_SHARE * size.min(), _GLASS_DETAILS * detail)
        corner = np.clip([centre.x(), centre.y()] - side / size / 2, 0, 1 - side / size)
        self._centre, self.canvas.glass = centre, QRectF(*corner.tolist(), *(side / size).tolist())
        self.glass.present(
            self._seen.pixels, self.canvas.glass, self.keep.isChecked() * detail / side
        )
        self.canvas.update()


def _opened(file: Source, image: ImageSettings) -> tuple[np.ndarray, Seen]:
    return read_photo(file, _PHOTO_SIDE, image.reading), Seen.of(file, image)

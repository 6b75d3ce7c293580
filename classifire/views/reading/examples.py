"""A few pictures with their labels and boxes, to see at a glance whether a reading is right."""

from itertools import chain, islice, zip_longest

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit import painting
from classifire.views.kit.theme import colour, scaled_font, series_colour
from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.dataset import Sample

_WIDTH, _HEIGHT, _GAP = 112, 80, 8
_MOST = 10


class SamplePictures(QWidget):
    def __init__(self, catalogue: Catalogue, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._thumbnails, self._classes = thumbnails, catalogue.classes
        # One of each class in turn.
        labelled = (entries[:_MOST] for name, entries in catalogue.by_label.items() if name)
        turns = filter(None, chain.from_iterable(zip_longest(*labelled)))
        self.samples = list(islice({e.source: e.sample for e in turns}.values(), _MOST))
        self.setFixedHeight(_HEIGHT + self.fontMetrics().height() + 4)
        self.setAccessibleName("Some of the images, with their labels")
        thumbnails.arrived.connect(self.update)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painting.smooth(painter)
            painter.setFont(scaled_font(self.font(), 0.88))
            for at, sample in enumerate(self.samples[: (self.width() + _GAP) // (_WIDTH + _GAP)]):
                cell = QRectF(at * (_WIDTH + _GAP), 0, _WIDTH, _HEIGHT)
                self._draw(painter, cell, sample)
                below = QRectF(cell.left(), _HEIGHT, _WIDTH, self.height() - _HEIGHT)
                painting.write(painter, below, _caption(sample), "text", painting.CENTRE)

    def _draw(self, painter: QPainter, cell: QRectF, sample: Sample) -> None:
        painting.fill(painter, cell, colour("stage"), 4)
        full = QSizeF(sample.scanned.width, sample.scanned.height)
        self._thumbnails.draw(painter, frame := painting.fitted(full, cell), sample.source)
        zoom = frame.width() / full.width()
        for box in sample.boxes:
            place = QRectF(box.x * zoom, box.y * zoom, box.width * zoom, box.height * zoom)
            ink = series_colour(self._classes.index(box.label) if box.label in self._classes else 0)
            painting.outline(painter, place.translated(frame.topLeft()) & frame, ink, 1.5, 0)


def _caption(sample: Sample) -> str:
    labels = sample.labels
    return ", ".join(labels) if len(labels) < 3 else f"{labels[0]} +{len(labels) - 1}"

"""Lines that grow with a figure.

A plot's pens are cosmetic: their width is in the screen's pixels, however the plot is scaled.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from PySide6.QtGui import QPen
from PySide6.QtWidgets import QAbstractGraphicsShapeItem, QGraphicsItem, QGraphicsView, QWidget


@contextmanager
def thickened(view: QWidget, zoom: float) -> Iterator[None]:
    """The plots in `view`, for painting on an image with `zoom` pixels to a point."""
    items = [item for plot in view.findChildren(QGraphicsView) for item in plot.items()]
    with ExitStack() as undo:
        pens = {id(pen): pen for item in items for pen in _pens(item)}
        for pen in pens.values():
            undo.callback(pen.setWidthF, pen.widthF())
            _thicken(pen, zoom)
        for item in items:
            if isinstance(item, QAbstractGraphicsShapeItem):
                undo.callback(item.setPen, item.pen())
                item.setPen(_thicken(item.pen(), zoom))
            # An axis replays a recording of itself, and dots are stamped from a small sheet.
            if hasattr(item, "picture"):
                item.picture = None
                undo.callback(setattr, item, "picture", None)
            if export_mode := getattr(item, "setExportMode", None):
                export_mode(True, {"antialias": True})
                undo.callback(export_mode, False)
        yield


def _pens(item: QGraphicsItem) -> list[QPen]:
    values = *vars(item).values(), *getattr(item, "opts", {}).values()
    return [value for value in values if isinstance(value, QPen)]


def _thicken(pen: QPen, zoom: float) -> QPen:
    if pen.isCosmetic():
        pen.setWidthF((pen.widthF() or 1) * zoom)
    return pen

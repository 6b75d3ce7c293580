"""Lines that grow with a figure.

A plot's pens are cosmetic: their width is in the screen's pixels, however the plot is scaled.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from xml.etree import ElementTree

from PySide6.QtCore import QSize
from PySide6.QtGui import QPen, QTransform
from PySide6.QtWidgets import QAbstractGraphicsShapeItem, QGraphicsItem, QGraphicsView, QWidget

_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
_POINT = re.compile(rf"({_NUMBER}),({_NUMBER})")
_SVG = "http://www.w3.org/2000/svg"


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


def scalable(svg: bytes, size: QSize) -> bytes:
    """Qt marks a cosmetic line as non-scaling. Here its points are moved instead of its pen."""
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    root = ElementTree.fromstring(svg)
    # Qt gives millimetres of this screen.
    root.attrib.update(width=str(size.width()), height=str(size.height()))
    for group in root.iter(f"{{{_SVG}}}g"):
        fixed = [each for each in group if each.get("vector-effect") == "non-scaling-stroke"]
        if fixed and (matrix := group.attrib.pop("transform", None)):
            move = partial(_moved, QTransform(*map(float, re.findall(_NUMBER, matrix))))
            for shape in group:
                points = next((name for name in ("d", "points") if name in shape.attrib), None)
                if shape in fixed and points:
                    shape.set(points, _POINT.sub(move, shape.attrib[points]))
                    del shape.attrib["vector-effect"]
                else:
                    shape.set("transform", matrix)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _moved(transform: QTransform, point: re.Match[str]) -> str:
    x, y = transform.map(float(point[1]), float(point[2]))  # type: ignore[misc]
    return f"{x:.2f},{y:.2f}"

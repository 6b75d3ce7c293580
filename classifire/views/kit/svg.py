"""A view as an SVG that other programs draw as Qt does.

Qt writes a widget's clipping as if that widget lay at the origin. So each is written on its own,
and then moved to its place.
"""

import re
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element, SubElement, fromstring, register_namespace, tostring

from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QFontInfo, QPainter, QRegion, QTransform
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
_POINT = re.compile(rf"({_NUMBER}),({_NUMBER})")
_SVG = "{http://www.w3.org/2000/svg}"

register_namespace("", _SVG[1:-1])
register_namespace("xlink", "http://www.w3.org/1999/xlink")


def svg_of(view: QWidget, size: QSize, sheet: QRectF, ground: QColor) -> bytes:
    """`size` is in pixels, and `sheet` is what those cover in the view's own points."""
    box = " ".join(f"{number:g}" for number in sheet.getRect())  # type: ignore[attr-defined]
    root = Element(f"{_SVG}svg", width=str(size.width()), height=str(size.height()), viewBox=box)
    _rectangle(root, sheet).set("fill", ground.name())
    for number, (widget, seen) in enumerate(_in_view(view, view.rect())):
        parts = _painted(widget, f"w{number}")
        if any(part.tag == f"{_SVG}g" for part in parts):
            _rectangle(SubElement(root, f"{_SVG}clipPath", id=f"w{number}"), QRectF(seen))
            corner = widget.mapTo(view, QPoint())
            place = SubElement(root, f"{_SVG}g", transform=f"translate({corner.x()},{corner.y()})")
            SubElement(place, f"{_SVG}g", {"clip-path": f"url(#w{number})"}).extend(parts)
    return tostring(root, "utf-8", xml_declaration=True)


def _rectangle(parent: Element, box: QRectF) -> Element:
    sides = {"x": box.x(), "y": box.y(), "width": box.width(), "height": box.height()}
    return SubElement(parent, f"{_SVG}rect", {name: f"{side:g}" for name, side in sides.items()})


def _in_view(widget: QWidget, room: QRect) -> Iterator[tuple[QWidget, QRect]]:
    """From back to front, each with the part of it that its parents leave room for."""
    if not (seen := widget.rect() & room).isEmpty():
        yield widget, seen
        for child in widget.children():
            if isinstance(child, QWidget) and not (child.isHidden() or child.isWindow()):
                yield from _in_view(child, seen.translated(-child.pos()))


def _painted(widget: QWidget, prefix: str) -> list[Element]:
    """What a widget draws without its children. Its ids begin with `prefix`."""
    buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setSize(widget.size())
    generator.setResolution(widget.logicalDpiX())
    with QPainter(generator) as painter:
        QWidget.render(widget, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
    root = fromstring(bytes(buffer.data().data()))
    # A plot clips within clips, and Qt does not write their ends.
    is_plot = isinstance(widget.parentWidget(), QGraphicsView)
    for element in reversed(list(root.iter())):
        element[:] = [each for each in element if len(each) or each.tag != f"{_SVG}g"]
        if is_plot:
            element.attrib.pop("clip-path", None)
        for name, value in element.items():
            element.set(name, _portable(name, value, prefix))
        _scale_strokes(element)
    return [part for part in root if len(part)]


def _portable(name: str, value: str, prefix: str) -> str:
    if name == "font-family":
        # Qt names a font by an alias that only it knows.
        return f"'{QFontInfo(QFont(value)).family()}', sans-serif"
    return prefix + value if name == "id" else value.replace("url(#", f"url(#{prefix}")


def _scale_strokes(group: Element) -> None:
    """Qt marks a cosmetic line as non-scaling. Here its points are moved instead of its pen."""
    fixed = any(each.get("vector-effect") == "non-scaling-stroke" for each in group)
    if fixed and (matrix := group.attrib.pop("transform", None)):
        move = partial(_moved, QTransform(*map(float, re.findall(_NUMBER, matrix))))
        for shape in group:
            points = next((name for name in ("d", "points") if name in shape.attrib), None)
            if shape.get("vector-effect") == "non-scaling-stroke" and points:
                shape.set(points, _POINT.sub(move, shape.attrib[points]))
                del shape.attrib["vector-effect"]
            else:
                shape.set("transform", matrix)


def _moved(transform: QTransform, point: re.Match[str]) -> str:
    moved = transform.map(QPointF(float(point[1]), float(point[2])))
    return f"{moved.x():.2f},{moved.y():.2f}"

"""The formula, and under it the same with this patch's numbers. Its type grows with its room."""

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.legend import draw_swatch
from classifire.views.kit.painting import CENTRE, RIGHT, draw_glyph, fill, outline, smooth, write
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour, scaled_font
from classifire.views.mathematics.terms import EquationTerm, Operation, Symbol
from classifire.views.mathematics.worksheet import Cell, WorksheetRow
from llmm_core.inspection.glyphs import Glyph

#: The formula and the heads of the columns take the height of this many lines.
_HEAD_LINES = 3.1
_LARGEST_ZOOM, _SMALLEST_WITH_WORKING = 1.5, 0.86
_FORMULA_ZOOM, _BELOW_ZOOM = 1.3, 0.7
#: In lines of text.
_GAP, _WIDEST_NAME = 0.9, 7


class _Spots(Pointing):
    """A drawing of some terms. `lit` may also be pointed at in another."""

    spotted = Signal(object)
    clicked = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.lit: EquationTerm | None = None

    def boxes(self) -> list[tuple[EquationTerm, QRectF]]:
        """The smaller ones first."""
        raise NotImplementedError

    def light(self, spot: EquationTerm | None) -> None:
        self.lit = spot
        self.update()

    def item_at(self, point: QPointF) -> EquationTerm | None:
        return next((spot for spot, box in self.boxes() if box.contains(point)), None)

    def items(self) -> list[EquationTerm]:
        spots = dict.fromkeys(spot for spot, _ in self.boxes())
        return sorted(spots, key=lambda spot: (spot.stage.value, spot.side or 0))

    def follow(self) -> None:
        self.spotted.emit(self.pointed)

    def open(self) -> None:
        self.clicked.emit(self.pointed)

    def _is_lit(self, spot: EquationTerm) -> bool:
        return self.lit is not None and self.lit.covers(spot)


class PatchStrip(_Spots):
    """Pixels, descriptor and vector, with arrows between them."""

    def __init__(self) -> None:
        super().__init__("The patch's pixels, descriptor and vector")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.stages: list[tuple[Glyph, str, str]] = []

    def present(self, stages: list[tuple[Glyph, str, str]]) -> None:
        """Each with a title and a note."""
        self.stages = stages
        self.update()

    def boxes(self) -> list[tuple[EquationTerm, QRectF]]:
        pitch, stages = self.width() / 3, (Operation.PIXELS, Operation.DESCRIPTOR, Operation.VECTOR)
        return [
            (EquationTerm(stage), QRectF(at * pitch, 0, pitch, self.height()))
            for at, stage in enumerate(stages[: len(self.stages)])
        ]

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            smooth(painter)
            painter.setFont(scaled_font(self.font(), 0.88))
            line = painter.fontMetrics().height()
            for (spot, box), (glyph, title, note) in zip(self.boxes(), self.stages, strict=True):
                side = max(line, min(box.width() - 1.2 * line, box.height() - 2.5 * line))
                square = QRectF(box.center().x() - side / 2, 3, side, side)
                draw_glyph(painter, square, glyph)
                if self._is_lit(spot):
                    outline(painter, square.adjusted(-1, -1, 1, 1), colour("accent"), 2, 5)
                words = QRectF(box.left(), square.bottom() + 2, box.width(), line)
                write(painter, words, title, "text", CENTRE)
                write(painter, words.translated(0, line), note, "muted", CENTRE)
                if spot.stage is not Operation.PIXELS:
                    arrow = QRectF(box.left() - line, square.top(), 2 * line, side)
                    write(painter, arrow, "→", "muted", CENTRE)


class EquationSheet(_Spots):
    def __init__(self) -> None:
        super().__init__("The equation with the patch's numbers; the arrow keys point at its terms")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.formula: list[Symbol] = []
        self.names: tuple[str, ...] = ()
        self.lines: list[WorksheetRow] = []

    def present(
        self, formula: list[Symbol], names: tuple[str, ...], lines: list[WorksheetRow]
    ) -> None:
        self.formula, self.names, self.lines = formula, names, lines
        spoken = (" ".join([each.title, *(c.figure for c in each.cells)]) for each in lines)
        self.setAccessibleDescription("; ".join(spoken))
        self.update()

    def boxes(self) -> list[tuple[EquationTerm, QRectF]]:
        if not self.lines:
            return []
        _, edges, _ = self._columns()
        boxes = [(EquationTerm(each.stage), box) for each, box in self._symbols()[1] if each.stage]
        for at, line in enumerate(self.lines):
            boxes += [(c.spot, self._box(at, edges, 1 + side)) for side, c in enumerate(line.cells)]
            boxes.append((line.spot, self._box(at, [0, self.width()], 0)))
        return boxes

    @property
    def _pitch(self) -> float:
        return min(self.height() / (len(self.lines) + _HEAD_LINES), self.width() / 18)

    def _box(self, line: int, edges: list[float], column: int) -> QRectF:
        top = (_HEAD_LINES + line) * self._pitch
        return QRectF(edges[column], top, edges[column + 1] - edges[column], self._pitch)

    def _columns(self) -> tuple[float, list[float], bool]:
        """The zoom of the type, the columns' edges, and whether there is room for the workings."""
        metrics = QFontMetricsF(scaled_font(self.font(), bold=True))
        advance, unit = metrics.horizontalAdvance, metrics.height()
        cells = [cell for line in self.lines for cell in line.cells]

        def width(cell: Cell, working: bool) -> float:
            name = min(advance(cell.name), _WIDEST_NAME * unit) + unit * bool(cell.ink)
            return name + advance(f" {cell.working * working} {cell.figure}")

        titles = max(advance(line.title) for line in self.lines)
        lasts = max(advance(text) for text in ("difference", *(line.last for line in self.lines)))
        heads = min(max(map(advance, self.names)), _WIDEST_NAME * unit)
        highest = min(self._pitch / unit / 1.04, _LARGEST_ZOOM)
        for working in (True, False):
            own = max(heads, *(width(cell, working) for cell in cells))
            widths = [each + _GAP * unit for each in (titles, own, own, lasts)]
            zoom = min(highest, self.width() / sum(widths))
            if zoom >= min(_SMALLEST_WITH_WORKING, highest):
                break
        edges = [sum(widths[:at]) * self.width() / sum(widths) for at in range(len(widths) + 1)]
        return zoom, edges, working

    def _symbols(self) -> tuple[QFont, list[tuple[Symbol, QRectF]]]:
        metrics, height = QFontMetricsF(self.font()), (_HEAD_LINES - 1.2) * self._pitch
        advance = metrics.horizontalAdvance
        widths = [
            advance(each.text) + _BELOW_ZOOM * advance(each.below) + 1 for each in self.formula
        ]
        zoom = min(
            _FORMULA_ZOOM * self._pitch / metrics.height(), 0.97 * self.width() / sum(widths)
        )
        left, boxes = (self.width() - zoom * sum(widths)) / 2, []
        for width in widths:
            boxes.append(QRectF(left, 0.1 * height, zoom * width, 0.85 * height))
            left += zoom * width
        return scaled_font(self.font(), zoom), list(zip(self.formula, boxes, strict=True))

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not self.lines:
            return
        zoom, edges, working = self._columns()
        plain, bold = (scaled_font(self.font(), zoom, bold=each) for each in (False, True))
        with QPainter(self) as painter:
            smooth(painter)
            self._paint_formula(painter)
            painter.setFont(plain)
            pad = _GAP * painter.fontMetrics().height() / 3

            def room(line: int, column: int) -> QRectF:
                return self._box(line, edges, column).adjusted(pad, 0, -pad, 0)

            write(painter, room(-1, 3), "difference", "muted", RIGHT)
            painter.setFont(bold)
            for side, ink in enumerate(("for", "against")):
                write(painter, room(-1, 1 + side), self.names[side], ink, RIGHT)
            for at, line in enumerate(self.lines):
                self._paint_ground(painter, at, line, edges)
                painter.setFont(bold if line.total else plain)
                write(painter, room(at, 0), line.title, "text")
                write(painter, room(at, 3), line.last, "text" if line.total else "muted", RIGHT)
                for side, cell in enumerate(line.cells):
                    painter.setFont(bold if line.total or cell.best else plain)
                    self._paint_cell(painter, room(at, 1 + side), cell, working)

    def _paint_ground(
        self, painter: QPainter, at: int, line: WorksheetRow, edges: list[float]
    ) -> None:
        whole = self._box(at, [0, self.width()], 0)
        if self.lit and self.lit.side is None and self._is_lit(line.spot):
            fill(painter, whole, colour("tint"), 0)
        for side, cell in enumerate(line.cells):
            if cell.spot == self.lit:
                fill(painter, self._box(at, edges, 1 + side), colour("tint"), 0)
        if line.total or not at:
            painter.setPen(colour("line"))
            painter.drawLine(whole.topLeft(), whole.topRight())

    def _paint_cell(self, painter: QPainter, box: QRectF, cell: Cell, working: bool) -> None:
        # Measured in bold, so that the workings stand under each other.
        metrics = QFontMetricsF(scaled_font(painter.font(), bold=True))
        write(painter, box, cell.figure, "text" if cell.best or not cell.name else "muted", RIGHT)
        box.setRight(box.right() - metrics.horizontalAdvance(f" {cell.figure}"))
        if working:
            painter.setFont(scaled_font(painter.font()))
            write(painter, box, cell.working, "muted", RIGHT)
            box.setRight(box.right() - painter.fontMetrics().horizontalAdvance(cell.working))
        if cell.ink:
            draw_swatch(painter, box.left(), box, QColor(*cell.ink.rgb))
            box.setLeft(box.left() + metrics.height())
        write(painter, box, cell.name, "text" if cell.best else "muted")

    def _paint_formula(self, painter: QPainter) -> None:
        font, symbols = self._symbols()
        metrics = QFontMetricsF(font)
        for symbol, box in symbols:
            lit = symbol.stage is not None and self._is_lit(EquationTerm(symbol.stage))
            if lit:
                fill(painter, box, colour("tint"), 4)
            painter.setPen(colour("accent" if lit else "text" if symbol.stage else "muted"))
            base = QPointF(box.left(), box.center().y() + 0.25 * metrics.height())
            painter.setFont(font)
            painter.drawText(base, symbol.text)
            painter.setFont(scaled_font(font, _BELOW_ZOOM))
            below = QPointF(metrics.horizontalAdvance(symbol.text), 0.2 * metrics.height())
            painter.drawText(base + below, symbol.below)

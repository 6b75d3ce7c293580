"""The training patches on a plane, under the model of the step in view."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from classifire.views.kit.controls import (
    Choice,
    Elided,
    Segments,
    button,
    column,
    holding,
    label,
    row,
)
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.painting import draw_glyph, outline
from classifire.views.kit.panes import Empty, Lazy, stack
from classifire.views.kit.staging import cue
from classifire.views.kit.theme import colour, series_colour
from classifire.views.mathematics.map_canvas import MapCanvas
from classifire.views.mathematics.narration import GROUPINGS, Colouring, line_key, narration
from classifire.views.viewer.keys import density_keys, sentence_case
from classifire.workspace.session import Session
from classifire.workspace.viewing.mapping import PLANES, Mapped, Mapper, MapRequest
from llmm_core.inspection.bank import TrainingPatch
from llmm_core.inspection.glyphs import Glyph
from llmm_core.wording import percent

#: In lines of text.
_EDGE_SIDE, _CLOSE_UP_SIDE = 2.2, 6


class _PatchCanvas(MapCanvas):
    """With the patches that its edges stand for, and the one under the pointer."""

    def __init__(self) -> None:
        super().__init__("Map of the training patches")
        self.edges: list[Glyph] = []
        self.training_patch: TrainingPatch | None = None

    def paint_over(self, painter: QPainter) -> None:
        frame, line = self.frame(), self.fontMetrics().height()
        room = frame.adjusted(3, 3, -3, -3)
        x, y = room.center().x(), room.center().y()
        ends = (room.left(), y), (room.right(), y), (x, room.bottom()), (x, room.top())
        for glyph, end in zip(self.edges, ends, strict=False):
            self._paint_glyph(painter, glyph, QPointF(*end), _EDGE_SIDE * line)
        if (
            self.training_patch
            and self.map
            and self.dot is not None
            and self.dot < len(self.map.dots)
        ):
            dot, side = self.point(self.map.dots[self.dot]), _CLOSE_UP_SIDE * line
            outline(painter, QRectF(dot.x() - 5, dot.y() - 5, 10, 10), colour("text"), 2, 5)
            beside = QPointF((side / 2 + line) * (1 if dot.x() < x else -1), 0)
            box = self._paint_glyph(painter, self.training_patch.glyph, dot + beside, side)
            rim = side * (1 - self.training_patch.extent) / 2
            outline(painter, box.adjusted(rim, rim, -rim, -rim), colour("glow"), 1.5, 0)

    def _paint_glyph(self, painter: QPainter, glyph: Glyph, near: QPointF, side: float) -> QRectF:
        room = self.frame().adjusted(3, 3, -3 - side, -3 - side)
        left = min(max(near.x() - side / 2, room.left()), room.right())
        box = QRectF(left, min(max(near.y() - side / 2, room.top()), room.bottom()), side, side)
        draw_glyph(painter, box, glyph)
        outline(painter, box, colour("muted"), 1, 4)
        return box


class MapView(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._training = session, session.training
        self._mapper = Mapper(
            session.training, session.viewer, session.inspector, session.new_lane()
        )
        self._request = MapRequest()
        self.mapped: Mapped | None = None
        self.canvas, self.legend, self.narration = _PatchCanvas(), LegendBar(), Elided()
        self.note = label(role="caption", wrap=True)
        self.grouping = cue(Segments(GROUPINGS), "map colours")
        self.classes = cue(Choice("The class whose densities are shown", 8), "map class")
        self.features = cue(Choice("The patches that are shown", 10), "map patches")
        self.planes = cue(Choice("The plane on which the patches are shown", 13), "map plane")
        self.tools = holding(
            row(self.grouping, self.classes, self.features, self.planes, spacing=6)
        )
        for choice in (self.classes, self.features, self.planes):
            choice.setMinimumWidth(3 * self.fontMetrics().height())
        self._train = button("One step", session.training.one_step, role="primary")
        self.empty = Empty("", "", self._train)
        parts = self.narration, (self.canvas, 1), self.legend, self.note
        self._page = holding(column(*parts, margins=(12, 3, 10, 4), spacing=2), "panel")
        self._pages = stack(self.empty, self._page)
        self.setLayout(column(self._pages))
        self.grouping.chosen.connect(lambda by: self._choose(by_density=by is Colouring.DENSITIES))
        self.classes.chosen.connect(lambda name: self._choose(label=name))
        self.features.chosen.connect(lambda feature: self._choose(feature=feature))
        self.planes.chosen.connect(lambda plane: self._choose(plane=plane))
        self.canvas.pointed.connect(self._look_closer)
        self.canvas.clicked.connect(lambda dot: self._find(dot, session.viewer.visit))
        self._training.model_changed.connect(self.invalidate)
        session.viewer.naming.changed.connect(self.invalidate)
        session.workspace.opened.connect(self._forget)

    def refresh(self) -> None:
        if self._training.models()[0] is None:
            self._excuse("Train step by step to see the Gaussians split and the boundaries move.")
            return
        if self.mapped is None:
            self._excuse("", "Gathering patches…")
        self._mapper.draw(self._request, self._present, self._excuse)

    def _choose(self, **changes: object) -> None:
        self._request = self._request._replace(**changes)  # type: ignore[arg-type]
        self.invalidate()

    def _forget(self) -> None:
        self._request, self.mapped = MapRequest(), None
        self._mapper.forget()
        self.invalidate()

    def _excuse(self, why: str, title: str = "No map to show") -> None:
        self.mapped = None
        self.empty.say(title, why)
        self._train.setVisible(
            bool(self._session.workspace.catalogue and not self._training.in_view)
        )
        self._pages.setCurrentWidget(self.empty)
        for control in (self.grouping, self.classes, self.features, self.planes):
            control.hide()

    def _present(self, mapped: Mapped) -> None:
        if self._training.models()[0] is None:
            return
        self.mapped, legend = mapped, mapped.legend
        self._offer(mapped)
        self.canvas.edges = mapped.scattered.edges
        if legend:
            self.canvas.present(mapped.map, lambda at: QColor(*legend.ink(at).rgb), mapped.earlier)
            keys = [key._replace(density=None) for key in density_keys(legend)]
            others = Key(colour("faint"), "other classes" + ", or silent" * mapped.map.has_silence)
            self.legend.present(f"Densities of {mapped.request.label}", [*keys, others])
        else:
            self.canvas.present(mapped.map, series_colour, mapped.earlier)
            keys = [Key(series_colour(at), name) for at, name in enumerate(mapped.scattered.names)]
            silence = [Key(None, "Patches in blank areas add nothing.")] * mapped.map.has_silence
            self.legend.present("A dot is a patch of", keys + silence)
        self.narration.setText(narration(mapped.step))
        dimensions = len(mapped.scattered.scatter.plane.origin)
        self.note.setText(
            f"{line_key(mapped.earlier is not None)} This plane is a slice through "
            f"{dimensions} dimensions. It shows the model's real choice for "
            f"{percent(mapped.map.faithfulness, 0)} of the dots."
        )
        self._pages.setCurrentWidget(self._page)

    def _offer(self, mapped: Mapped) -> None:
        request = mapped.request
        self.grouping.show_choice(Colouring.DENSITIES if request.by_density else Colouring.CLASSES)
        self.classes.offer({name: name for name in mapped.classes}, request.label)
        self.features.offer(dict(enumerate(map(sentence_case, mapped.features))), request.feature)
        self.planes.offer(PLANES, request.plane)
        for control in (self.grouping, self.planes):
            control.show()
        self.classes.setVisible(request.by_density or mapped.scattered.names != mapped.classes)
        self.features.setVisible(len(mapped.features) > 1)

    def _look_closer(self, dot: int | None) -> None:
        def show(training_patch: TrainingPatch) -> None:
            self.canvas.training_patch = training_patch if dot == self.canvas.dot else None
            self.canvas.update()

        self.canvas.training_patch = None
        shapes = Qt.CursorShape
        self.canvas.setCursor(shapes.ArrowCursor if dot is None else shapes.PointingHandCursor)
        if dot is not None:
            self._find(dot, show)

    def _find(self, dot: int, done: Callable[[TrainingPatch], object]) -> None:
        if self.mapped:
            self._mapper.find(self.mapped, dot, done)

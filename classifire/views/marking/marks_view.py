"""The image with its marks, over the evidence of the model in view. Beside it: the brushes."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QWidget

from classifire.views.kit import dialogs
from classifire.views.kit.controls import Segments, Slider, button, column, holding, label, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.painting import as_grey_image, as_image
from classifire.views.kit.panes import Lazy
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.theme import colour
from classifire.views.marking.brush_canvas import INKS, BrushCanvas, Hatching, Paint
from classifire.views.viewer.canvas import Camera
from classifire.views.viewer.overlays import Overlay, Wash
from classifire.views.viewer.verdict_strip import verdict_text
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.painting import marked, marks_on, without_marks
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tool
from classifire.workspace.viewing.scene import ImageScene
from llmm_core.data.dataset import Splits
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Brush, painted, stroke
from llmm_core.progress import Progress, Work
from llmm_core.wording import counted

_SIDE_LINES = 15
#: The slider's ticks, and the radius at each end as a share of the picture's longer side.
_TICKS, _FINEST, _WIDEST = 20, 0.004, 0.2
_NAMES = {Brush.LOOK: "look here", Brush.IGNORE: "ignore this", Brush.NONE: "eraser"}
_BRUSHES = {name: brush for brush, name in _NAMES.items()}
_KEYS = {Brush.LOOK: "L", Brush.IGNORE: "I", Brush.NONE: "E"}


class Scope(StrEnum):
    ONE = "this image"
    ALL = "all images"


_HINTS = {
    (Brush.LOOK, Scope.ONE): "Paint all that shows the class, in a few images of each class. "
    "The model will look at such things in every image.",
    (Brush.LOOK, Scope.ALL): "The model will see only this place, in every image.",
    (Brush.IGNORE, Scope.ONE): "Paint what must not count, in a few images of each class that has "
    "it. The model will ignore such things in every image.",
    (Brush.IGNORE, Scope.ALL): "The model will never see this place, in any image.",
    (Brush.NONE, Scope.ONE): "Erase marks on this image.",
    (Brush.NONE, Scope.ALL): "Erase marks that are on all images. They have dashed outlines.",
}
_NOT_LEARNED = "The model does not learn from this image. Choose a training image, or All images."
_NO_EFFECT = "Marks have no effect on this kind of model."


class MarksView(Lazy):
    def __init__(self, session: Session, tool: Tool, camera: Camera) -> None:
        super().__init__()
        self._session, self._workspace, self._tool = session, session.workspace, tool
        self._scope = Scope.ONE
        self.canvas, self.legend = BrushCanvas(camera), LegendBar()
        self._side = self._make_side()
        key = row((self.legend, 1), margins=(14, 4, 10, 4))
        self.setLayout(row((column((self.canvas, 1), key, spacing=0), 1), self._side, spacing=0))
        self.canvas.stroked.connect(self._paint)
        self._resize(_TICKS * 2 // 3)
        for signal in (session.viewer.changed, self._workspace.changed, session.training.changed):
            signal.connect(self.invalidate)

    def _make_side(self) -> QWidget:
        self.brushes = Segments({name: f"Key {_KEYS[each]}" for each, name in _NAMES.items()})
        self.brushes.chosen.connect(lambda name: self._take_up(_BRUSHES[name]))
        places = {
            Scope.ONE: "Paint on this image",
            Scope.ALL: "Paint at the same place in all images",
        }
        self.scopes = Segments({scope: f"{help} (key A)" for scope, help in places.items()})
        cue(self.scopes, "marks on")
        self.scopes.chosen.connect(self._choose_scope)
        self.brush_size = Slider(_TICKS, "Brush size (keys [ and ])")
        self.brush_size.slid.connect(self._resize)
        self.hint, self.verdict = label(role="muted", wrap=True), label(wrap=True)
        self.show_marked = button("", self._list_marked, "List the marked images.", "link")
        self.train = button("Train with these marks", self._session.training.train, role="primary")
        self.load = button("Load…", self._load, "Add the marks of a folder of PNG files.")
        self.clear = button("Clear all", self._clear, "Remove the marks of all images.")
        parts = (
            *(self.brushes, self.scopes, row(label("Size"), (self.brush_size, 1)), self.hint),
            *(None, row(self.show_marked, None), self.train),
            row(self.load, self.clear),
        )
        tools = backstage(holding(column(*parts)))
        return holding(column(self.verdict, (tools, 1), margins=10), "panel")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, brushes = event.text().upper(), {key: brush for brush, key in _KEYS.items()}
        if key in brushes:
            self._take_up(brushes[key])
        elif key == "A":
            self._choose_scope(Scope.ALL if self._scope is Scope.ONE else Scope.ONE)
        elif key in ("[", "]"):
            self._resize(self.brush_size.value() + (1 if key == "]" else -1))
        else:
            super().keyPressEvent(event)

    def refresh(self) -> None:
        scene, catalogue = self._session.viewer.scene, self._workspace.catalogue
        if scene is None or scene.mode is not self._tool:
            return
        self._side.setFixedWidth(
            max(_SIDE_LINES * self.fontMetrics().height(), self.brushes.sizeHint().width() + 20)
        )
        self._draw(scene, catalogue)
        self.brushes.show_choice(_NAMES[self.canvas.brush])
        self.scopes.show_choice(self._scope)
        self.hint.setText(self._obstacle() or self._hint())
        panel, count = scene.panels[-1], len(self._marked_files())
        self.verdict.setText(f"The model says {verdict_text(panel)}" if panel.judgement else "")
        self.verdict.setVisible(panel.judgement is not None)
        self.show_marked.setText(counted(count, "marked image"))
        self.show_marked.setVisible(count > 0)
        some = bool(catalogue and any(part.has_marks for part in catalogue.parts.values()))
        stale = bool(self._workspace.outdated()) or not self._workspace.result
        self.train.setEnabled(some and stale and not self._session.training.running)
        self.clear.setEnabled(some)
        self.load.setEnabled(catalogue is not None)

    def _draw(self, scene: ImageScene, catalogue: Catalogue | None) -> None:
        panel, overlays, keys = scene.panels[-1], list[Overlay](), list[Key]()
        whole = QRectF(0, 0, panel.picture.width, panel.picture.height)
        if (judgement := panel.judgement) and judgement.heat is not None:
            overlays.append(Wash(as_image(judgement.heat), whole))
            keys.append(Key(colour("for"), f"for {judgement.label}"))
            keys.append(Key(colour("against"), "against"))
        if scene.left_out is not None and scene.left_out.any():
            overlays.append(Hatching(scene.left_out, whole))
            keys.append(Key(QColor(60, 60, 60), "left out"))
        for file in (None, scene.file):
            if catalogue and (marks := marks_on(catalogue, file)):
                overlays.append(Paint(marks, whole, shared=file is None))
        photo = as_grey_image(scene.photo) if judgement else as_image(scene.photo)
        self.canvas.present(photo, panel, overlays, np.zeros(0, np.intp))
        brushes = [Key(INKS[brush], _NAMES[brush]) for brush in (Brush.LOOK, Brush.IGNORE)]
        self.legend.present("", brushes + keys)

    def _hint(self) -> str:
        own, brush = self._session.tasks.of(self._workspace.settings).brush_hints, self.canvas.brush
        return (self._scope is Scope.ONE and own.get(brush)) or _HINTS[brush, self._scope]

    def _obstacle(self) -> str:
        """Why a stroke would teach nothing."""
        catalogue, file = self._workspace.catalogue, self._session.viewer.file
        if catalogue is None:
            return "Open the labelled images first."
        if not self._workspace.settings.task.heeds_marks:
            return _NO_EFFECT
        entry = catalogue.by_file.get(file) if file else None
        learned = entry and (entry.role == "train" or self.canvas.brush is Brush.NONE)
        return "" if learned or self._scope is Scope.ALL else _NOT_LEARNED

    def _paint(self, points: list[tuple[float, float]], radius: float) -> None:
        scene, catalogue = self._session.viewer.scene, self._workspace.catalogue
        if obstacle := self._obstacle():
            self._workspace.warn(obstacle)
        elif scene and catalogue:
            file, brush = scene.file if self._scope is Scope.ONE else None, self.canvas.brush
            mask = stroke(points, radius, *scene.panels[-1].picture.original_size)
            if (marks := painted(old := marks_on(catalogue, file), brush, mask)) != old:
                title = "erase marks" if brush is Brush.NONE else f"paint “{_NAMES[brush]}”"
                self._workspace.edit(title, catalogue=marked(catalogue, file, marks))
            elif brush is Brush.NONE and marks_on(catalogue, None if file else scene.file):
                other = Scope.ALL if file else Scope.ONE
                self._workspace.tell(
                    f"To erase the marks on {other}, first click {other.capitalize()}."
                )

    def _take_up(self, brush: Brush) -> None:
        self.canvas.brush = brush
        self.invalidate()

    def _choose_scope(self, scope: Scope) -> None:
        self._scope = Scope(scope)
        self.invalidate()

    def _resize(self, tick: int) -> None:
        self.brush_size.show_value(tick)
        self.canvas.radius = _FINEST * (_WIDEST / _FINEST) ** (self.brush_size.value() / _TICKS)
        self.canvas.update()

    def _marked_files(self) -> list[Source]:
        entries = self._workspace.catalogue.entries if self._workspace.catalogue else ()
        return [entry.source for entry in entries if entry.sample.marks]

    def _list_marked(self) -> None:
        self._session.navigation.picked.emit("Marked images", self._marked_files())

    def _clear(self) -> None:
        self._workspace.edit_data(
            "clear all marks", lambda old: replace(old, splits=without_marks(old.splits))
        )

    def _load(self) -> None:
        catalogue = self._workspace.catalogue
        if catalogue and (folder := dialogs.ask_folder(self, "Choose a folder of marks")):
            work = _reading(catalogue.splits, folder)
            self._workspace.exports.enqueue("Reading marks", work, partial(self._adopt, catalogue))

    def _adopt(self, catalogue: Catalogue, splits: Splits) -> None:
        if catalogue is not self._workspace.catalogue:
            self._workspace.warn("The images changed while the marks were read. Load them again.")
            return
        self._workspace.edit("load marks", catalogue=replace(catalogue, splits=splits))
        if strays := [line for line in splits.warnings if line not in catalogue.splits.warnings]:
            self._workspace.warn(strays[0])


def _reading(splits: Splits, folder: Path) -> Work[Splits]:
    from llmm_core.data.marks.files import with_marks

    yield Progress("Reading marks", 0, 0)
    return with_marks(splits, folder)

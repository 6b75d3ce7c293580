"""The image with its true boxes and the found ones. Beside it: the findings, or drawing."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from classifire.views.detection.box_canvas import BoxCanvas, DrawnBox
from classifire.views.detection.box_editor import BoxEditor
from classifire.views.detection.finder import Finder
from classifire.views.detection.findings_panel import FindingsPanel
from classifire.views.kit.controls import button, column, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.painting import as_image
from classifire.views.kit.panes import Lazy
from classifire.views.kit.theme import colour
from classifire.views.viewer.canvas import Camera
from classifire.views.viewer.overlays import class_colour
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tool
from classifire.workspace.viewing.scene import ImageScene
from llmm_core.data.dataset import Box
from llmm_core.detection.boxes import is_background
from llmm_core.wording import chance

if TYPE_CHECKING:
    from llmm_core.detection.findings import Detection

_SIDE_LINES = 15


class BoxView(Lazy):
    def __init__(self, session: Session, finder: Finder, tool: Tool, camera: Camera) -> None:
        super().__init__()
        self._workspace, self._viewer = session.workspace, session.viewer
        self._finder, self._tool = finder, tool
        self._scene: ImageScene | None = None
        self.canvas, self.legend = BoxCanvas(camera), LegendBar()
        self.findings, self.editor = FindingsPanel(session, finder), BoxEditor(session, self.canvas)
        self.draw = button("Draw", self._toggle, "Draw, move, relabel and delete true boxes.")
        self.draw.setCheckable(True)
        key = row((self.legend, 1), self.draw, margins=(14, 4, 10, 4))
        picture = column((self.canvas, 1), key, spacing=0)
        self.setLayout(row((picture, 1), self.findings, self.editor, spacing=0))
        self.canvas.picked.connect(self._pick)
        for signal in (self._viewer.changed, self._finder.changed, self.editor.changed):
            signal.connect(self.invalidate)
        self._workspace.changed.connect(self.invalidate)

    def _toggle(self) -> None:
        self._viewer.set_mode(self._tool, editing=self.draw.isChecked())

    def refresh(self) -> None:
        scene, sample = self._viewer.scene, self.editor.sample
        if scene is None or scene.mode is not self._tool:
            return
        if scene is not self._scene:
            self._scene = scene
            self.canvas.present(as_image(scene.photo), scene.panels[0], [], np.zeros(0, np.intp))
        self.draw.setVisible(sample is not None)
        self.draw.setChecked(self._viewer.editing)
        self.canvas.drawing = drawing = sample is not None and self._viewer.editing
        task = self._viewer.task
        finds = bool(task and task.tool is self._tool and self._finder.file) and not drawing
        for panel, shown in ((self.findings, finds), (self.editor, not finds)):
            panel.setFixedWidth(_SIDE_LINES * self.fontMetrics().height())
            panel.setVisible(shown)
        self.canvas.setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)
        true = sample.boxes if sample else ()
        if finds:
            self._show_found(scene, true)
        else:
            self.editor.present(drawing)
            self.canvas.ink = self._ink(self.editor.classes.value)
            frames = [DrawnBox(_place(b), self._ink(b.label), b.label, b.difficult) for b in true]
            self.canvas.show_frames(frames, self.editor.chosen if drawing else None)
            self.legend.present("", self._keys(box.label for box in true))

    def _show_found(self, scene: ImageScene, true: tuple[Box, ...]) -> None:
        # The next image's boxes may be ready before its picture is.
        current = scene.file == self._finder.file
        found, why = self._finder.boxes if current else [], self._finder.why
        frames = [
            DrawnBox(_place(box), self._ink(box.label), f"{box.label} {chance(box.probability)}")
            for box in found
        ]
        chosen = found.index(why.detection) if why and why.detection in found else None
        behind = [DrawnBox(_place(box), QColor("white"), dashed=True) for box in true]
        self.canvas.show_frames(frames, chosen, behind)
        marked = [Key(colour("faint"), "true (dashed)", str(len(true)))] * bool(true)
        self.legend.present("", self._keys(box.label for box in found) + marked)
        self.findings.present(scene.close_up)

    def _keys(self, labels: Iterable[str]) -> list[Key]:
        return [Key(self._ink(name), name, str(n)) for name, n in sorted(Counter(labels).items())]

    def _ink(self, label: str) -> QColor:
        catalogue, result = self._workspace.catalogue, self._workspace.result
        known = (
            *(catalogue.classes if catalogue else ()),
            *(result.predictor.classes if result else ()),
        )
        names = [name for name in dict.fromkeys(known) if not is_background(name)]
        return class_colour(names.index(label) if label in names else len(names))

    def _pick(self, index: int | None) -> None:
        if self.canvas.drawing:
            self.editor.choose(index)
        elif index is not None and index < len(found := self._finder.boxes):
            self._finder.choose(found[index])


def _place(box: "Box | Detection") -> QRectF:
    return QRectF(box.x, box.y, box.width, box.height)

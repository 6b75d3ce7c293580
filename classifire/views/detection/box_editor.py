"""The true boxes of the image in view: what the mouse does to them, and their classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtWidgets import QFrame

from classifire.views.browser.class_names import ask_class_name
from classifire.views.detection.box_canvas import BoxCanvas
from classifire.views.kit.controls import (
    Choice,
    button,
    column,
    holding,
    icon_button,
    label,
    menu_text,
    passing_menu,
    row,
)
from classifire.workspace.project.annotation import is_pending
from classifire.workspace.session import Session
from llmm_core.data.dataset import Box, Sample
from llmm_core.data.images.source import Source
from llmm_core.detection.task import ObjectDetection
from llmm_core.registry import preset
from llmm_core.wording import counted

_FIRST_CLASS = "object"
_HOW = (
    "Drag to draw a box. Hold Shift to start inside another box. Drag a box to move it, or "
    "click it to resize, relabel or delete it."
)


class BoxEditor(QFrame):
    changed = Signal()

    def __init__(self, session: Session, canvas: BoxCanvas) -> None:
        super().__init__()
        self._workspace, self._viewer, self._canvas = session.workspace, session.viewer, canvas
        self.chosen: int | None = None
        #: The class of the next box.
        self._label: str | None = None
        self.title, self.text = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.classes = Choice("The class of the chosen box, and of the next", 8)
        self.add = icon_button("add", self._name_class, "Name another class")
        self.delete = button("Delete the box", lambda: self._remove(self.chosen))
        self.nothing = button(
            "No objects here",
            partial(self._set, "clear boxes", ()),
            "Use this whole image as an example of background.",
        )
        self.next = button("Next image", self._go_on, "Go to the next image that is not boxed yet.")
        choice = row((self.classes, 1), self.add, spacing=2)
        how = label(_HOW, "caption", wrap=True)
        self._tools = holding(column(choice, self.delete, self.nothing, self.next, how))
        self.setLayout(column(self.title, self.text, self._tools, None, margins=(14, 12, 12, 6)))
        self.classes.chosen.connect(self._relabel)
        canvas.placed.connect(self._place)
        canvas.removed.connect(self._remove)
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        canvas.customContextMenuRequested.connect(self._pop_up)
        self._viewer.file_changed.connect(lambda: setattr(self, "chosen", None))
        self._workspace.opened.connect(lambda: setattr(self, "_label", None))

    @property
    def sample(self) -> Sample | None:
        """Of the picture on the screen, if that is a labelled one."""
        catalogue, scene = self._workspace.catalogue, self._viewer.scene
        entry = catalogue.by_file.get(scene.file) if catalogue and scene else None
        return entry.sample if entry else None

    @property
    def _boxes(self) -> list[Box]:
        return list(self.sample.boxes) if self.sample else []

    def present(self, drawing: bool) -> None:
        sample, boxes, catalogue = self.sample, self._boxes, self._workspace.catalogue
        self._tools.setVisible(drawing)
        if sample is None or catalogue is None:
            self.title.setText("No boxes")
            self.text.setText("This image is not among the labelled ones.")
            return
        if self.chosen is not None and self.chosen >= len(boxes):
            self.chosen = None
        pending = is_pending(sample)
        self.title.setText("Not boxed yet" if pending else counted(len(boxes), "box", "boxes"))
        if not catalogue.has_boxes:
            text = "Draw a box around every object in some of the images. Then press Train."
        elif pending:
            text = "Training skips this image until you draw its boxes."
        else:
            text = "Everything outside a box counts as background."
        self.text.setText(text + " Press Draw to add boxes." * (not drawing))
        names = self._names()
        shown = self._label if self.chosen is None else boxes[self.chosen].label
        self.classes.offer({name: name for name in names}, shown)
        self.delete.setEnabled(self.chosen is not None)
        self.nothing.setVisible(pending and catalogue.has_boxes)
        self.next.setVisible(self._next_pending() is not None)

    def choose(self, index: int | None) -> None:
        self.chosen = index
        self.changed.emit()

    def _next_pending(self) -> Source | None:
        """After the image in view, and then from the beginning."""
        entries = self._workspace.catalogue.entries if self._workspace.catalogue else []
        sample = self.sample
        at = next((n for n, entry in enumerate(entries) if entry.sample is sample), 0)
        others = entries[at + 1 :] + entries[:at]
        return next((entry.source for entry in others if is_pending(entry.sample)), None)

    def _go_on(self) -> None:
        if file := self._next_pending():
            self._viewer.show(file)

    def _names(self) -> list[str]:
        """The name of a folder that is the only class says nothing of the objects."""
        catalogue = self._workspace.catalogue
        assert catalogue is not None
        names = catalogue.box_classes or (catalogue.classes if len(catalogue.classes) > 1 else ())
        return list(dict.fromkeys(filter(None, [*names, self._label]))) or [_FIRST_CLASS]

    def _set(self, title: str, boxes: Sequence[Box]) -> None:
        """The first box in a project also chooses the preset `detector`, until the last goes."""
        workspace, old = self._workspace, self._workspace.catalogue
        if self.sample is None or old is None:
            return
        new, settings = old.boxed(self.sample.source, boxes), workspace.settings
        if old.box_classes or isinstance(settings.task, ObjectDetection) or not new.before_boxes:
            workspace.edit_data(title, lambda _: new)
        else:
            new = replace(new, before_boxes=replace(new.before_boxes, settings=settings))
            workspace.edit(title, catalogue=new, settings=preset("detector"))

    def _place(self, index: int | None, place: QRectF) -> None:
        boxes, whole = self._boxes, place.toRect()
        x, y, width, height = whole.x(), whole.y(), whole.width(), whole.height()
        self.chosen = index
        if index is None:
            self._set("draw box", [*boxes, Box(self.classes.value, x, y, width, height)])
        else:
            boxes[index] = replace(boxes[index], x=x, y=y, width=width, height=height)
            self._set("move box", boxes)

    def _remove(self, index: int | None) -> None:
        self.chosen = None
        self._set("delete box", [box for at, box in enumerate(self._boxes) if at != index])

    def _relabel(self, name: str) -> None:
        self._label, boxes = name, self._boxes
        if self.chosen is not None and boxes[self.chosen].label != name:
            boxes[self.chosen] = replace(boxes[self.chosen], label=name)
            self._set("relabel box", boxes)
        self.changed.emit()

    def _name_class(self) -> None:
        if name := ask_class_name(self._workspace, self):
            self._relabel(name)

    def _pop_up(self, point: QPoint) -> None:
        if not self._canvas.drawing or (index := self._canvas.under(point.toPointF())) is None:
            return
        self.choose(index)
        menu = passing_menu(self)
        labels = menu.addMenu("Label as")
        for name in self._names():
            labels.addAction(menu_text(name), partial(self._relabel, name))
        labels.addAction("Another class…", self._name_class)
        menu.addAction("Delete", partial(self._remove, index))
        menu.popup(self._canvas.mapToGlobal(point))

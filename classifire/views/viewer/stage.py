"""The image in view: one to four canvases, the choice of overlay, its key and the verdict."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout

from classifire.views.kit.colour_scale import ColourScale
from classifire.views.kit.controls import Choice, Elided, Segments, button, column, holding, row
from classifire.views.kit.held_key import HeldKey
from classifire.views.kit.legend import LegendBar
from classifire.views.kit.painting import PhotoCache
from classifire.views.kit.panes import Empty, Lazy, stack
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.theme import icon
from classifire.views.viewer.canvas import Camera, ImageCanvas
from classifire.views.viewer.fold_note import FoldNote
from classifire.views.viewer.keys import feature_name, sentence_case, show_key
from classifire.views.viewer.overlays import overlays_for
from classifire.views.viewer.verdict_strip import VerdictStrip, verdict_text
from classifire.workspace.project.form import choice_title, sections
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab, Tool
from classifire.workspace.viewing.scene import ImageScene, Panel
from llmm_core.inspection.layers import PatchLayer

_MODES = {
    Mode.POINTS: "Show where the current settings cut patches. This needs no training.",
    Mode.ALIGNMENT: "Colour the evidence for the class by the density that fits each patch best.",
    Mode.EVIDENCE: "Show which places support the class, and which support its rival.",
}
_MOST_PANELS = 4
_LOW, _VERY_LOW = 1.5, 2
#: In lines of text: a narrower view has no room for words that an icon can stand for.
_NARROW = 42


class _Pane:
    """A canvas, and the caption that it has beside others."""

    def __init__(self, camera: Camera) -> None:
        self.canvas, self.caption = ImageCanvas(camera), Elided()
        self.detector = Choice("The detector in this pane", 8)
        self.head = holding(row(self.detector, (self.caption, 1), margins=(10, 4, 10, 4)), "panel")
        self.frame = holding(column(self.head, (self.canvas, 1), spacing=0))


class ImageStage(Lazy):
    def __init__(self, session: Session, empty: Empty) -> None:
        super().__init__()
        self._session, self._viewer = session, session.viewer
        self._photos = PhotoCache()
        self.camera, self.empty, self.problem = Camera(), empty, Empty()
        self.panes = [_Pane(self.camera) for _ in range(_MOST_PANELS)]
        self.legend, self.verdict = LegendBar(), VerdictStrip(session)
        self.scale = ColourScale()
        self.fold_note = FoldNote(self._viewer)
        self._tool_views: dict[Tool, Any] = {}
        self._make_controls()
        self._columns = 2
        self._grid = grid = QGridLayout()
        grid.setSpacing(1)
        for at, pane in enumerate(self.panes):
            grid.addWidget(pane.frame, *divmod(at, self._columns))
            pane.canvas.picked.connect(partial(self._viewer.select, at))
            pane.canvas.rubbed.connect(self._viewer.eraser.erase)
            pane.canvas.undone.connect(self._viewer.eraser.undo)
            pane.detector.chosen.connect(self._choose_detectors)
        choices = self.modes, self.classes, self.layers, self.parts
        tools = row(*choices, None, self.photo, self.compare, margins=(10, 6, 10, 6))
        erasing = self.undo, self.restore, self.strongest, self.eraser
        key = row((self.legend, 1), self.scale, *erasing, margins=(14, 4, 10, 4), spacing=4)
        self.tools = backstage(cue(holding(tools), "overlays"))
        self._key, self._canvases = holding(key), column((grid, 1), spacing=0)
        self._arrangement = column((self._canvases, 1), self.verdict, spacing=0)
        self._whole = column((self._arrangement, 1), spacing=0)
        self.picture = holding(self._whole, "panel")
        self._body = column(self.tools, self.fold_note, (self.picture, 1), spacing=0)
        self._content = holding(self._body)
        self.pages = stack(empty, self.problem, self._content)
        self.setLayout(column(self.pages))
        HeldKey(Qt.Key.Key_P, self.picture).held.connect(self._show_plain)
        self.legend.lifted.connect(self.invalidate)
        self.legend.opened.connect(self._open_density)
        self._viewer.changed.connect(self.invalidate)
        self._viewer.patch_changed.connect(self._mark_patch)
        self._viewer.file_changed.connect(self.camera.look)
        session.workspace.data_changed.connect(self.invalidate)
        session.training.changed.connect(self.invalidate)
        session.workspace.opened.connect(lambda: self.eraser.setChecked(False))

    def _make_controls(self) -> None:
        viewer = self._viewer
        self.modes = Segments({**_MODES, **{tool: tool.help for tool in self._session.tasks.tools}})
        self.modes.chosen.connect(viewer.set_mode)
        self.classes = Choice("The class whose alignment or evidence is shown", 11)
        self.classes.chosen.connect(viewer.set_label)
        self.layers = Choice("The patches that are drawn", 13)
        self.layers.chosen.connect(viewer.set_layer)
        self.parts = Choice("The part of the model whose densities are shown", 11)
        self.parts.chosen.connect(viewer.set_part)
        self.photo = button("", lambda: None, "Hold this, or the key P, for the plain photo.")
        self.photo.setIcon(icon("image"))
        self.photo.setAccessibleName("Plain photo")
        self.photo.pressed.connect(partial(self._show_plain, True))
        self.photo.released.connect(partial(self._show_plain, False))
        self.compare = button("Compare", lambda: viewer.set_comparing(not viewer.comparing))
        self.eraser = button(
            "Erase", self.invalidate, "Erase patches to see how the verdict changes."
        )
        for made, name in ((self.compare, "compare"), (self.eraser, "eraser")):
            made.setCheckable(True)
            made.setIcon(icon(name))
            made.setAccessibleName(made.text())
        cue(self.eraser, "eraser")
        self.strongest = button(
            "Top 5 %",
            viewer.eraser.erase_strongest,
            "Erase the patches with the most evidence for the class.",
        )
        self.restore = button("Restore", viewer.eraser.restore, "Bring back all erased patches.")
        self.undo = button(
            "Undo", viewer.eraser.undo, "Bring back the patches that you erased last."
        )

    def refresh(self) -> None:
        viewer, scene = self._viewer, self._viewer.scene
        excuse = self.problem if viewer.problem else self.empty
        self.pages.setCurrentWidget(self._content if scene else excuse)
        self.problem.say("This image cannot be shown", viewer.problem)
        if scene is None:
            return
        main = scene.panels[-1]
        self._show_controls(scene, main)
        self.fold_note.present(scene)
        self.picture.setVisible(isinstance(scene.mode, Mode))
        for tool, view in self._tool_views.items():
            view.setVisible(tool is scene.mode)
        if isinstance(scene.mode, Tool):
            self.tool_view(scene.mode).show()
            return
        self._arrange()
        for at, pane in enumerate(self.panes):
            pane.frame.setVisible(at < len(scene.panels))
            if at < len(scene.panels):
                self._fill(pane, scene, scene.panels[at])
        show_key(self.legend, self.scale, main, viewer.layers(main))
        self.verdict.present(main)
        self._mark_patch()

    def tool_view(self, tool: Tool) -> Any:
        """It is built when it is first needed."""
        if tool not in self._tool_views:
            self._tool_views[tool] = view = tool.view(self.camera)
            view.hide()
            self._body.addWidget(view, 1)
        return self._tool_views[tool]

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._arrange()
        self.compare.setText("Compare" * (self.width() > _NARROW * self.fontMetrics().height()))

    def _arrange(self) -> None:
        """On a low stage the verdict stands beside the picture, which is then larger."""
        scene = self._viewer.scene
        beside = bool(scene and len(scene.panels) == 1) and self.width() > _LOW * self.height()
        ways = QBoxLayout.Direction
        self._arrangement.setDirection(ways.LeftToRight if beside else ways.TopToBottom)
        self.verdict.stand(beside)
        if scene:
            self._arrange_panes(len(scene.panels), scene.photo.shape[1] / scene.photo.shape[0])
        # The key keeps the whole width.
        if (home := self._whole if beside else self._canvases).indexOf(self._key) < 0:
            home.addWidget(self._key)
        # Pictures side by side have their verdicts, or their counts, in their captions.
        counted = bool(scene and scene.mode is Mode.POINTS and len(scene.panels) > 1)
        self.verdict.setVisible(
            beside or not (counted or self.width() >= _VERY_LOW * self.height())
        )

    def _arrange_panes(self, count: int, shape: float) -> None:
        """In as many columns as make pictures of this `shape` largest."""
        line = self.fontMetrics().height()

        def width(columns: int) -> float:
            height = (self.height() - 4 * line) / -(-count // columns) - 2 * line
            return min(self.width() / columns, shape * height)

        if (columns := max(2, max(2, count), key=width)) != self._columns:
            self._columns = columns
            for at, pane in enumerate(self.panes):
                self._grid.addWidget(pane.frame, *divmod(at, columns))

    def _show_controls(self, scene: ImageScene, main: Panel) -> None:
        viewer, judgement = self._viewer, main.judgement
        for mode, made in self.modes.buttons.items():
            made.setEnabled(viewer.can_show(mode))
            made.setVisible(viewer.offers(mode))
        as_asked = viewer.can_show(viewer.mode) and isinstance(scene.mode, Mode)
        self.modes.show_choice(viewer.mode if as_asked else scene.mode)
        self.classes.setVisible(judgement is not None)
        if judgement:
            names = {name: name for name in judgement.classifier.classes}
            automatic = "Automatic" if viewer.label else f"{judgement.label} (auto)"
            self.classes.offer({None: automatic} | names, viewer.label)
        self._offer_parts(scene, main)
        options: dict[object, str] = {
            layer.key: self._layer_name(main, layer) for layer in main.layers
        }
        drawn = viewer.layers(main)
        self.layers.setVisible(len(options) > 1 and scene.mode is Mode.POINTS)
        if scene.mode is Mode.POINTS and not any(layer.pitch for layer in main.layers):
            options = {None: "All feature types"} | options
        self.layers.offer(options, drawn[0].key if len(drawn) == 1 else None)
        self.compare.setChecked(len(scene.panels) > 1)
        self.compare.setVisible(bool(main.features) and main.excerpt is None)
        self.compare.setEnabled(viewer.can_compare)
        what = "four point detectors" if scene.mode is Mode.POINTS else "the GMD and the LLMM"
        self.compare.setToolTip(f"Show {what} side by side.")
        self.eraser.setVisible(scene.mode is Mode.EVIDENCE and judgement is not None)
        self.strongest.setVisible(scene.mode is Mode.EVIDENCE and self.eraser.isChecked())
        for made in (self.undo, self.restore):
            made.setVisible(bool(viewer.eraser.erased and judgement))
        self.restore.setText(f"Restore {len(viewer.eraser.erased):,}")

    def _offer_parts(self, scene: ImageScene, main: Panel) -> None:
        judgement, options = main.judgement, dict[int | None, str]()
        if judgement and scene.mode is Mode.ALIGNMENT:
            from llmm_core.classifier.explaining.legend import part_titles

            # Side by side, only the parts that both models have.
            first = scene.panels[0].judgement or judgement
            titles = part_titles(judgement.classifier)[: len(first.explanation.parts)]
            options = {at: sentence_case(title) for at, title in enumerate(titles)}
            self.parts.offer({None: "Deciding part"} | options, self._viewer.part)
        self.parts.setVisible(len(options) > 1)
        self.photo.setVisible(isinstance(scene.mode, Mode))

    def _show_plain(self, plain: bool) -> None:
        for pane in self.panes:
            pane.canvas.plain = self._photos.coloured if plain else None
            pane.canvas.update()

    def _layer_name(self, panel: Panel, layer: PatchLayer) -> str:
        name = feature_name(panel, layer.feature)
        return f"{name}, {layer.size} px" if layer.size else f"{layer.feature + 1}: {name}"

    def _fill(self, pane: _Pane, scene: ImageScene, panel: Panel) -> None:
        layers, judgement = self._viewer.layers(panel), panel.judgement
        rows = np.concatenate([np.zeros(0, np.intp), *(layer.rows for layer in layers)])
        if judgement:
            rows = rows[~judgement.erased[rows]]
            rows = rows[np.argsort(-judgement.evidence[rows], kind="stable")]
        overlays = overlays_for(panel, scene.mode, layers, self.legend.pointed)
        pane.canvas.erasing = scene.mode is Mode.EVIDENCE and self.eraser.isChecked()
        pane.canvas.can_undo = bool(judgement and self._viewer.eraser.erased)
        pane.canvas.setCursor(
            Qt.CursorShape.CrossCursor if pane.canvas.erasing else Qt.CursorShape.ArrowCursor
        )
        pane.canvas.present(self._photo(scene), panel, overlays, rows)
        pane.head.setVisible(len(scene.panels) > 1)
        pane.detector.setVisible(judgement is None)
        if judgement:
            pane.caption.setText(f"{panel.title}:  {verdict_text(panel)}")
        elif len(scene.panels) > 1:
            kinds = sections(self._session.workspace.settings)[0].settings[0].choices
            pane.detector.offer({kind: choice_title(kind) for kind in kinds}, panel.title)
            pane.caption.setText(f"{len(panel.places):,} patches")

    def _photo(self, scene: ImageScene) -> QImage:
        """Under a model's colours the image is grey."""
        self._photos.take(scene.photo)
        return self._photos.coloured if scene.panels[-1].judgement is None else self._photos.grey

    def _mark_patch(self) -> None:
        found = self._viewer.selected()
        for pane in self.panes:
            pane.canvas.selected = found[1] if found and found[0] is pane.canvas.panel else None
            pane.canvas.update()

    def _open_density(self, density: int) -> None:
        if self._viewer.scene and self._viewer.scene.shows_fold_model:
            self._session.workspace.tell(
                "The Densities tab shows the final model. Press Final model first."
            )
        else:
            self._session.navigation.show(Tab.DENSITIES)
            self._session.navigation.density_opened.emit(density)

    def _choose_detectors(self) -> None:
        self._viewer.set_comparing(True, (pane.detector.value for pane in self.panes))

"""The image under its heat map, with each defect's outline. Beside it: the verdict and the spot."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from classifire.views.anomaly.defect_panel import DefectPanel
from classifire.views.anomaly.examiner import Examiner
from classifire.views.kit.colour_scale import ColourScale
from classifire.views.kit.controls import Elided, button, column, holding, row
from classifire.views.kit.held_key import HeldKey
from classifire.views.kit.painting import as_grey_image, as_image
from classifire.views.kit.panes import Empty, Lazy
from classifire.views.kit.staging import backstage
from classifire.views.viewer.canvas import Camera, ImageCanvas
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tool
from classifire.workspace.tasks.support import Offer
from classifire.workspace.viewing.scene import ImageScene
from llmm_core.anomaly import frames
from llmm_core.anomaly.findings import Defect, Inspection
from llmm_core.anomaly.grids import Grid
from llmm_core.features.detectors.base import places
from llmm_core.features.picture import Picture
from llmm_core.registry import preset
from llmm_core.task.layers import FOR, STRONGEST_OPACITY, heat_colours

_SIDE_LINES = 16
_SCALE_HELP = "The colour starts just below the threshold. A higher score gives a stronger colour."


class _Findings(NamedTuple):
    heat: QImage
    defects: Sequence[Defect]
    picture: Picture

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        picture, (width, height) = self.picture, self.picture.original_size
        painter.drawImage(to_screen.mapRect(QRectF(0, 0, picture.width, picture.height)), self.heat)
        scaled = QTransform.fromScale(picture.width / width, picture.height / height) * to_screen
        for defect in self.defects:
            outline = scaled.map(QPolygonF([QPointF(*point) for point in defect.outline.tolist()]))
            for ink, thickness in ((QColor("white"), 3.5), (QColor(*FOR), 2)):
                painter.setPen(QPen(ink, thickness))
                painter.drawPolygon(outline)


class DefectView(Lazy):
    def __init__(
        self, session: Session, examiner: Examiner, tool: Tool, camera: Camera, offer: Offer
    ) -> None:
        super().__init__()
        self._session, self._examiner, self._tool, self._offer = session, examiner, tool, offer
        self._drawn: tuple[ImageScene, Inspection | None] | None = None
        self.canvas, self.panel = ImageCanvas(camera), DefectPanel(session, examiner)
        self.canvas.setAccessibleName("Image with its defects")
        self.train = button("Train", self._train, role="primary")
        self.invitation = Empty(offer.title, offer.help, self.train, margins=14)
        scale, warm = ColourScale(), [QColor(*FOR, a) for a in (0, round(255 * STRONGEST_OPACITY))]
        scale.present("like good parts", warm, "defect", _SCALE_HELP)
        hint = backstage(Elided("Click a spot to compare it. Hold P for the photo.", "caption"))
        self.key = holding(row(scale, (hint, 1), margins=(14, 4, 10, 4), spacing=14))
        picture = column((self.canvas, 1), self.key, spacing=0)
        self.setLayout(row((picture, 1), self.panel, self.invitation, spacing=0))
        HeldKey(Qt.Key.Key_P, self).held.connect(self._show_plain)
        self.canvas.picked.connect(self._pick)
        for signal in (session.viewer.changed, examiner.changed, session.workspace.changed):
            signal.connect(self.invalidate)
        session.training.changed.connect(self.invalidate)

    def refresh(self) -> None:
        viewer, examiner = self._session.viewer, self._examiner
        if (scene := viewer.scene) is None or scene.mode is not self._tool:
            return
        has_model = bool(viewer.task and viewer.task.tool is self._tool)
        for side, shown in ((self.panel, has_model), (self.invitation, not has_model)):
            side.setFixedWidth(_SIDE_LINES * self.fontMetrics().height())
            side.setVisible(shown)
        self.key.setVisible(has_model)
        self.train.setEnabled(not self._session.training.running)
        # The next image's findings may be ready before its picture is.
        found = examiner.inspection if has_model and scene.file == examiner.file else None
        if self._drawn is None or self._drawn[0] is not scene or self._drawn[1] is not found:
            self._drawn = scene, found
            self._draw(scene, found)
        self.canvas.selected = examiner.spot.cell if found and examiner.spot else None
        self.canvas.update()
        self.panel.present(found)

    def _draw(self, scene: ImageScene, found: Inspection | None) -> None:
        panel = scene.panels[0]
        if found is None or found.map is None:
            self.canvas.present(as_image(scene.photo), panel, [], np.zeros(0, np.intp))
            return
        heat = as_image(heat_colours(*found.map.heat(found.threshold)))
        findings = _Findings(heat, found.defects, panel.picture)
        panel = replace(panel, places=_places(found.map.grid, panel.picture))
        strongest_first = np.argsort(-found.map.scores)
        self.canvas.present(as_grey_image(scene.photo), panel, [findings], strongest_first)

    def _pick(self, cell: int | None) -> None:
        if cell is not None:
            self._examiner.choose(cell)

    def _show_plain(self, plain: bool) -> None:
        self.canvas.plain = as_image(self._drawn[0].photo) if plain and self._drawn else None
        self.canvas.update()

    def _train(self) -> None:
        workspace, wanted = self._session.workspace, preset(self._offer.preset)
        if workspace.settings.task.kind != wanted.task.kind:
            workspace.edit(f"choose {self._offer.preset}", settings=wanted)
        self._session.training.train()


def _places(grid: Grid, picture: Picture) -> np.ndarray:
    """(watched cells, 4), in the pixels of `picture`."""
    size, (rows, columns) = (picture.width, picture.height), grid.watched.shape
    centres = (np.argwhere(grid.watched)[:, ::-1] + 0.5) / (columns, rows)
    x, y = (frames.mapped(grid.frame, centres) * size - 0.5).T
    across, down = grid.frame[:, 0] * size / columns
    return places(x, y, math.hypot(across, down), math.degrees(math.atan2(down, across)))

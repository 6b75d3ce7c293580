"""One of the two models: the choice of its run and moment, its verdict and its picture."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSignalBlocker
from PySide6.QtGui import QColor, QPainter, QTransform
from PySide6.QtWidgets import QFrame

from classifire.views.kit.controls import Choice, Elided, Slider, column, holding, label, row
from classifire.views.kit.painting import outline
from classifire.views.kit.staging import backstage, cue
from classifire.views.viewer.canvas import Camera
from classifire.views.viewer.scene_pane import ScenePane
from classifire.views.viewer.verdict_strip import verdict_text
from classifire.workspace.comparing.changed_patches import Changes
from classifire.workspace.comparing.comparer import Comparer
from classifire.workspace.project.project import Result
from classifire.workspace.viewing.scene import ImageScene
from llmm_core.task.evaluation import Mistake


@dataclass(frozen=True, eq=False)
class _Marks:
    changes: Changes
    #: The picture's width and height.
    size: tuple[int, int]

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        from_shares = QTransform.fromScale(*self.size) * to_screen
        boxes = [
            from_shares.mapRect(QRectF(x - width / 2, y - height / 2, width, height))
            for x, y, width, height in self.changes.boxes.tolist()
        ]
        for ink, width in ((QColor("black"), 3.5), (QColor("white"), 1.5)):
            for box in boxes:
                outline(painter, box, ink, width, 0)


class Side(QFrame):
    def __init__(self, comparer: Comparer, side: int, zoom: Camera) -> None:
        super().__init__()
        self._comparer, self._side = comparer, side
        self._runs: dict[int, Result] = {}
        where = ("left", "right")[side]
        self.runs = cue(Choice(f"The run on the {where}", 7), f"compare {where}")
        self.moments = Slider(1, f"The moment on the {where}")
        self.moments.setToolTip("Choose a step of its training. The right end is the final model.")
        self.moments.setPageStep(1)
        self.title, self.verdict, self.pane = label(role="strong"), Elided(), ScenePane(zoom)
        self.tools = backstage(
            holding(row(self.runs, (self.moments, 9), None, margins=(10, 0, 10, 2)))
        )
        words = row(self.title, (self.verdict, 1), margins=(14, 0, 10, 3))
        self.setLayout(column(self.tools, words, (self.pane, 1), spacing=0))
        self.runs.chosen.connect(lambda number: self._choose(self._runs[number], -1))
        self.moments.slid.connect(lambda at, _: self._choose(self._runs[self.runs.value], at))

    def offer(self, results: tuple[Result, ...]) -> None:
        contender = self._comparer.contenders[self._side]
        self._runs = {each.number: each for each in results}
        self.runs.offer({each.number: each.name for each in results}, contender.result.number)
        moments = self._comparer.moments(contender.result)
        self.moments.setVisible(len(moments) > 1)
        with QSignalBlocker(self.moments):
            self.moments.setMaximum(len(moments) - 1)
        self.moments.show_value(moments.index(contender))

    def clear(self) -> None:
        self.title.setText(self._comparer.contenders[self._side].title)
        self.verdict.setText("")
        self.pane.clear()

    def present(self, scene: ImageScene, changes: Changes, mistake: Mistake | None) -> None:
        panel = scene.panels[-1]
        self.title.setText(panel.title)
        # A mistake that can be drawn, such as a missed object, says more than the labels do.
        said = mistake.caption if mistake and mistake.layers else verdict_text(panel)
        self.verdict.setText(said + "  (wrong)" * bool(mistake))
        self.pane.present(scene, [_Marks(changes, (panel.picture.width, panel.picture.height))])

    def _choose(self, result: Result, moment: int) -> None:
        self._comparer.choose(self._side, self._comparer.moments(result)[moment])

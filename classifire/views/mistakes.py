"""The mistakes of which the model was surest, each with its evidence."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QToolButton
from shiboken6 import isValid

from classifire.views.controls import Elided, column, tip
from classifire.views.painting import as_image
from classifire.workspace.jobs import Lane
from classifire.workspace.scene import read_photo
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.overlay import overlay
from llmm_core.classifier.verdict import probabilities
from llmm_core.data.images.white import WhiteLevels
from llmm_core.errors import InputError
from llmm_core.experiments.mistakes import judge_of, worst_mistakes
from llmm_core.wording import chance

_SHOWN, _COLUMNS = 10, 5
_ICON = QSize(124, 93)


class Mistakes(QFrame):
    #: The image, and the class that it was wrong about.
    opened = Signal(Path, str)

    def __init__(self, evaluation: Evaluation, explainer: Classifier | None, lane: Lane) -> None:
        """An image with neither a judge of its own nor an `explainer` is shown plain."""
        super().__init__()
        grid = QGridLayout(self)
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        self.cards: list[QToolButton] = []
        wanted = []
        for at, (row, answer) in enumerate(worst_mistakes(evaluation)[:_SHOWN]):
            sample, name = evaluation.data.samples[row], evaluation.classes[answer]
            given = chance(probabilities(evaluation.scores[row], evaluation.data.labelling)[answer])
            truth = f"but is {sample.label}"
            if evaluation.data.labelling == "tags":
                truth = "but has that tag" if name in sample.labels else "but lacks that tag"
            card = QToolButton()
            card.setToolTip(tip(sample.source.name))
            card.setAccessibleName(sample.source.name)
            card.setIconSize(_ICON)
            card.setStyleSheet("padding: 0")
            card.setFixedHeight(_ICON.height() + 4)
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            card.clicked.connect(lambda _=False, own=(sample.source, name): self.opened.emit(*own))
            lines = Elided(f"{given} {name}"), Elided(truth, "caption")
            for line in lines:
                line.setAlignment(Qt.AlignmentFlag.AlignCenter)
            grid.addLayout(column(card, *lines, spacing=1), *divmod(at, _COLUMNS))
            self.cards.append(card)
            wanted.append((judge_of(evaluation, row, explainer), sample.source, name))
        for across in range(_COLUMNS):
            grid.setColumnStretch(across, 1)
        lane.submit("mistakes", lambda: [_picture(*each) for each in wanted], self._fill)

    def _fill(self, pictures: list[QImage]) -> None:
        if isValid(self):
            for card, picture in zip(self.cards, pictures, strict=True):
                card.setIcon(QIcon(QPixmap.fromImage(picture)))


def _picture(explainer: Classifier | None, file: Path, name: str) -> QImage:
    side = 2 * _ICON.width()
    try:
        if explainer is None:
            return as_image(read_photo(file, side, WhiteLevels()))
        return as_image(overlay(explainer.explain(file), name, side))
    except InputError:
        return QImage()

"""The mistakes of which the model was surest, each with its evidence."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QToolButton
from shiboken6 import isValid

from classifire.views.kit.controls import breakable, column, label, tip
from classifire.views.kit.painting import as_image
from classifire.workspace.jobs import Lane
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.errors import InputError
from llmm_core.inspection.glyphs import read_photo
from llmm_core.task.evaluation import Evaluation, Mistake
from llmm_core.task.layers import painted
from llmm_core.task.predictor import Predictor

_SHOWN, _COLUMNS = 10, 5
_ICON = QSize(124, 93)


class Mistakes(QFrame):
    #: The image, and the class that it was wrong about.
    opened = Signal(object, object)

    def __init__(
        self,
        evaluation: Evaluation,
        mistakes: list[Mistake],
        explainer: Predictor | None,
        reading: DecodingSettings,
        lane: Lane,
    ) -> None:
        """An image with neither a judge of its own nor an `explainer` is shown plain."""
        super().__init__()
        grid = QGridLayout(self)
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        self.cards: list[QToolButton] = []
        shown = mistakes[:_SHOWN]
        for at, mistake in enumerate(shown):
            sample = evaluation.data.samples[mistake.row]
            card = QToolButton()
            card.setToolTip(tip(sample.source.name))
            card.setAccessibleName(sample.source.name)
            card.setIconSize(_ICON)
            card.setStyleSheet("padding: 0")
            card.setFixedHeight(_ICON.height() + 4)
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            card.clicked.connect(
                lambda _=False, own=(sample.source, mistake.label): self.opened.emit(*own)
            )
            caption = label(breakable(mistake.caption), "caption", wrap=True)
            caption.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
            caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            grid.addLayout(column(card, (caption, 1), spacing=1), *divmod(at, _COLUMNS))
            self.cards.append(card)
        for across in range(_COLUMNS):
            grid.setColumnStretch(across, 1)
        lane.submit(
            "mistakes",
            lambda: [_picture(evaluation, each, explainer, reading) for each in shown],
            self._fill,
        )

    def _fill(self, pictures: list[QImage]) -> None:
        if isValid(self):
            for card, picture in zip(self.cards, pictures, strict=True):
                card.setIcon(QIcon(QPixmap.fromImage(picture)))


def _picture(
    evaluation: Evaluation, mistake: Mistake, explainer: Predictor | None, reading: DecodingSettings
) -> QImage:
    source = evaluation.data.samples[mistake.row].source
    judge = evaluation.judge(mistake.row, explainer)
    try:
        reading = judge.settings.image if judge else reading
        photo = read_photo(source, 2 * _ICON.width(), reading)
        evidence = judge.illustrate(source, mistake.label).layers if judge else ()
        layers = [*evidence, *mistake.layers]
        return as_image(painted(photo, layers) if layers else photo)
    except InputError:
        return QImage()

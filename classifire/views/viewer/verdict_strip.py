"""What the model says of the image in view, and the sum that leads there."""

import re
from heapq import nlargest
from operator import itemgetter

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy

from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.controls import breakable, column, label, row, tip
from classifire.views.kit.ledger import Ledger
from classifire.views.kit.legend import Key
from classifire.views.kit.staging import backstage
from classifire.views.kit.theme import colour
from classifire.workspace.project.flags import is_right
from classifire.workspace.session import Session
from classifire.workspace.viewing.judgement import Judgement
from classifire.workspace.viewing.scene import Panel
from llmm_core.task.prediction import Prediction
from llmm_core.wording import chance, counted

_SHOWN_CLASSES = 3
#: Lines of text that a column needs besides the shares: for the title, the truth and the sum.
_HEAD_LINES = 7
_ODDS = (
    "These contributions add up to the log odds. Log odds of 0 mean an even chance, +1 means about "
    "3 to 1, and +3 about 20 to 1. The starting odds are the same for every image."
)
_STATUSES = {
    "unsure": "Its probability is below the threshold that is set under Results.",
    "unfamiliar": "Its patches are unlike those of the training images. Do not trust the verdict.",
}


def verdict_in(panel: Panel) -> Prediction | None:
    return panel.judgement.explanation.verdict if panel.judgement else panel.prediction


def verdict_text(panel: Panel) -> str:
    verdict = verdict_in(panel)
    assert verdict is not None
    if not verdict.confidence or (
        panel.judgement and panel.judgement.classifier.labelling == "tags"
    ):
        return ", ".join(verdict.labels) or "No tag"
    return f"{verdict.label}  {chance(verdict.confidence)}"


def _ink(judgement: Judgement | None, verdict: Prediction, name: str) -> str:
    """Beside evidence, a class has the colour of the patches that speak for it."""
    given = name in verdict.labels
    if judgement is None or judgement.heat is None:
        return "accent" if given else "faint"
    return {judgement.label: "for", judgement.rival: "against"}.get(
        name, "muted" if given else "faint"
    )


def _help(judgement: Judgement) -> str:
    from llmm_core.classifier.explaining.legend import fisher_note

    return f"{_ODDS}\n\n{fisher_note(judgement.classifier)}".strip()


class VerdictStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._ranking = session, list[Bar]()
        self.title, self.detail = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.status, self.outdated = label(role="badge"), label("Out of date", "badge")
        self.bars, self._beside = Bars(full=1), False
        #: The sum as a sentence or, where there is room, as a ledger under its heading.
        self.reason, self.ledger = label(wrap=True), Ledger()
        self.hint = backstage(label(role="muted", wrap=True))
        self._judgement: Judgement | None = None
        for text in (self.title, self.detail, self.hint, self.reason):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._badges = row(self.status, self.outdated, None, spacing=4)
        words = column(self.title, self.detail, self.hint, self.reason, self.ledger, spacing=2)
        self._parts = row(words, self._badges, self.bars, None)
        self.setLayout(self._parts)
        self.stand(False)

    def stand(self, beside: bool) -> None:
        """As a column beside the picture, or as a strip under it."""
        ways, line, self._beside = QBoxLayout.Direction, self.fontMetrics().height(), beside
        self._parts.setDirection(ways.TopToBottom if beside else ways.LeftToRight)
        self._parts.setContentsMargins(14, 8 * beside, 12, 6)
        for at, share in enumerate((0, 0, 0, 1) if beside else (7, 0, 3, 0)):
            self._parts.setStretch(at, share)
        self._parts.setAlignment(self._badges, Qt.AlignmentFlag.AlignVCenter)
        self.setMaximumWidth(15 * line if beside else self.window().maximumWidth())
        self.setMinimumSize(15 * line * beside, _SHOWN_CLASSES * (line + 2) + 8)
        self.reason.setContentsMargins(0, 6 * beside, 0, 0)
        self._show_sum()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._show_sum()

    def _show_sum(self) -> None:
        """In a low column the other classes give way first, and then the ledger."""
        judgement, shown = self._judgement, _SHOWN_CLASSES * (1 + self._beside)
        listed = False
        if judgement:
            account = judgement.account
            spare = (
                self.height() // self.fontMetrics().height() - len(account.entries) - _HEAD_LINES
            )
            listed = self._beside and spare >= 0
            if self._beside:
                shown = min(shown, spare) if spare >= 2 else 0
            lines = [
                Key(
                    QColor(*ink.rgb) if ink and judgement.heat is None else None,
                    name,
                    account.figure(share),
                )
                for name, share, ink in account.entries
            ]
            self.ledger.present([*lines, Key(None, "log odds", account.figure(account.log_odds))])
            sentence = re.sub(r" (?=[+−]?\d)", "\u00a0", str(account))
            self.reason.setText(breakable(account.heading if listed else sentence))
            for part in (self.reason, self.ledger):
                part.setToolTip(tip(_help(judgement)))
        self.reason.setVisible(judgement is not None)
        self.ledger.setVisible(listed)
        self.bars.present(self._ranking[:shown])

    def present(self, panel: Panel) -> None:
        judgement, verdict = panel.judgement, verdict_in(panel)
        self._judgement = judgement
        for part in (self.bars, self.detail):
            part.setVisible(verdict is not None)
        self.hint.setVisible(verdict is None)
        status = verdict.status if verdict and not panel.excerpt else "ok"
        self.status.setVisible(status != "ok")
        self.status.setText(status.capitalize())
        self.status.setToolTip(tip(_STATUSES.get(status, "")))
        why = "" if self._session.training.running else self._session.workspace.outdated()
        self.outdated.setVisible(bool(verdict and why))
        self.outdated.setToolTip(
            tip(f"This model was trained with {why}. Train again to update it.")
        )
        if verdict is None:
            self._present_points(panel)
            self._show_sum()
            return
        self._ranking = [
            Bar(name, p, chance(p), colour(_ink(judgement, verdict, name)))
            for name, p in nlargest(
                2 * _SHOWN_CLASSES, verdict.probabilities.items(), itemgetter(1)
            )
        ]
        self.stand(self._beside)
        self.title.setText(breakable(verdict_text(panel)))
        if panel.excerpt:
            self.detail.setText(panel.excerpt.caption)
        else:
            self.detail.setText(breakable(self._truth(judgement, verdict)))

    def _present_points(self, panel: Panel) -> None:
        self.title.setText(
            f"{len(panel.places):,} patches" if panel.features else "Finding points…"
        )
        if self._session.training.running:
            self.hint.setText("The alignment appears with the first step of training.")
        elif self._session.workspace.result:
            self.hint.setText(
                "The settings decide where patches are cut. Click Evidence to see the model."
            )
        else:
            self.hint.setText(
                "The model will learn from these small squares. Press Train to start."
            )

    def _truth(self, judgement: Judgement | None, verdict: Prediction) -> str:
        catalogue, file = self._session.workspace.catalogue, self._session.viewer.file
        entry = catalogue.by_file.get(file) if catalogue and file else None
        if judgement and (erased := int(judgement.erased.sum())):
            return f"With {counted(erased, 'patch', 'patches')} erased"
        if entry is None:
            return file.name if file else ""
        right = is_right(self._session.workspace, verdict.labels, entry.sample)
        role = "training" if entry.role == "train" else entry.role
        names = ", ".join(entry.sample.labels) or "with no tag"
        return f"{'Right' if right else 'Wrong'}: this {role} image is labelled {names}"

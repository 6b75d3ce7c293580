"""What the model says of the image in view, and the sum that leads there."""

from PySide6.QtWidgets import QFrame

from classifire.views.bars import Bar, Bars
from classifire.views.controls import Elided, column, label, row, tip
from classifire.views.painting import chance, signed
from classifire.views.theme import colour
from classifire.workspace.scene import Panel, Reading
from classifire.workspace.session import Session

_SHOWN_CLASSES = 3
_STATUSES = {
    "unsure": "Its probability is below the threshold that is set under Results.",
    "unfamiliar": "Its patches are unlike those of the training images. Do not trust the verdict.",
}


def verdict_text(reading: Reading) -> str:
    verdict = reading.explanation.verdict
    if reading.classifier.task == "tags":
        return ", ".join(verdict.labels) or "No tag"
    return f"{verdict.label}  {chance(verdict.confidence)}"


class VerdictStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.title, self.detail = Elided(role="title"), Elided(role="muted")
        self.status, self.outdated = label(role="badge"), label("Out of date", "badge")
        self.bars = Bars(full=1)
        words = column(None, self.title, self.detail, None, spacing=2)
        badges = column(None, self.status, self.outdated, None, spacing=2)
        self.setLayout(row((words, 5), badges, (self.bars, 3), margins=(14, 0, 14, 6), spacing=12))

    def present(self, panel: Panel) -> None:
        reading = panel.reading
        self.setMinimumHeight(_SHOWN_CLASSES * (self.fontMetrics().height() + 2) + 8)
        self.bars.setVisible(reading is not None)
        status = reading.explanation.verdict.status if reading else "ok"
        self.status.setVisible(status != "ok")
        self.status.setText(status.capitalize())
        self.status.setToolTip(tip(_STATUSES.get(status, "")))
        why = "" if self._session.training.running else self._session.workspace.outdated()
        self.outdated.setVisible(bool(reading and why))
        self.outdated.setToolTip(tip(f"This model was trained with {why}. Train to renew it."))
        if reading is None:
            self._present_points(panel)
            return
        verdict = reading.explanation.verdict
        ranked = sorted(verdict.probabilities.items(), key=lambda pair: -pair[1])[:_SHOWN_CLASSES]
        self.bars.present(
            [
                Bar(name, p, chance(p), colour("accent" if name in verdict.labels else "faint"))
                for name, p in ranked
            ]
        )
        self.title.setText(verdict_text(reading))
        self.detail.setText(
            self._sum(reading) if reading.heat is not None else self._truth(reading)
        )

    def _present_points(self, panel: Panel) -> None:
        self.title.setText(
            f"{len(panel.places):,} patches" if panel.features else "Finding points…"
        )
        if self._session.training.running:
            self.detail.setText("The alignment appears with the first step of training.")
        elif self._session.workspace.result:
            self.detail.setText("These follow the settings. Alignment and Evidence show the model.")
        else:
            self.detail.setText(
                "They follow the settings as you drag. Press Train to learn from them."
            )

    def _truth(self, reading: Reading) -> str:
        catalogue, file = self._session.workspace.catalogue, self._session.viewer.file
        entry = catalogue.by_file.get(file) if catalogue and file else None
        if entry is None:
            return file.name if file else ""
        right = set(entry.sample.labels) == set(reading.explanation.verdict.labels)
        role = "training" if entry.role == "train" else entry.role
        names = ", ".join(entry.sample.labels) or "with no tag"
        return f"{'Right' if right else 'Wrong'}: this {role} image is labelled {names}"

    def _sum(self, reading: Reading) -> str:
        patches = float(reading.evidence.sum())
        return (
            f"Patches {signed(patches)}, bias {signed(reading.bias)}: "
            f"log odds {signed(patches + reading.bias)}"
        )

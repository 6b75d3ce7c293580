"""The chosen patch: its pixels, its descriptor, its scores, and training patches like it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.controls import Elided, button, column, heading, label, row
from classifire.views.kit.panes import Lazy, Page
from classifire.views.kit.theme import colour
from classifire.views.viewer.gallery import Gallery
from classifire.views.viewer.keys import sentence_case
from classifire.workspace.session import Session
from classifire.workspace.viewing.inspector import PatchReport
from classifire.workspace.viewing.judgement import Judgement
from classifire.workspace.viewing.navigation import Topic
from llmm_core.wording import signed

if TYPE_CHECKING:
    from llmm_core.inspection.bank import TrainingPatch

_MOST_BARS = 4
_LINES = 28


class PatchPanel(Lazy):
    #: There is a patch to show, which would like this height.
    unfolded = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._viewer = session, session.viewer
        self._searched: object = None
        self.report: PatchReport | None = None
        self.place, self.stages, self.alike = Elided(role="caption"), Gallery(3), Gallery(6)
        self.classes, self.densities = Bars(), Bars()
        self._class_title, self._density_title = (Elided(role="caption") for _ in range(2))
        self._alike_title = label(role="caption", wrap=True)
        self._hint = label("Click a patch to see it close up.", "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._page = Page()
        self.follow = button(
            "Follow it",
            self._open_equation,
            "Follow this patch through the equation to the verdict.",
        )
        scores = self._class_title, self.classes, self._density_title, self.densities
        parts = self.stages, self._alike_title, self.alike, *scores
        self._page.hold(column(*parts, None, margins=(12, 0, 10, 8), spacing=5))
        self.place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        head = row(heading("Patch"), (self.place, 1), self.follow, margins=(12, 6, 10, 4))
        self._hint.setContentsMargins(12, 0, 12, 8)
        self.setLayout(column(head, (self._hint, 1), (self._page, 1), spacing=0))
        self.alike.opened.connect(self._viewer.visit)
        self._viewer.patch_changed.connect(self.invalidate)
        session.training.changed.connect(self.invalidate)

    def refresh(self) -> None:
        if found := self._viewer.selected():
            self._session.inspector.examine(*found, self._present)
        else:
            self.report = self._searched = None
            self.place.setText("")
            self._page.hide()
            self.follow.hide()
            self._hint.show()
            self.setMaximumHeight(5 * self.fontMetrics().height())

    def _present(self, report: PatchReport) -> None:
        if self._viewer.selected() is None:
            return
        self.report, patch_stages, judgement = report, report.patch_stages, report.panel.judgement
        if self._page.isHidden():
            self._hint.hide()
            self._page.show()
            self.setMaximumHeight(self.window().maximumHeight())
            self.unfolded.emit(_LINES * self.fontMetrics().height())
        x, y, size, angle = report.panel.places[report.row].tolist()
        self.place.setText(f"{size:.0f} px at {x:.0f}, {y:.0f}" + f", {angle:.0f}°" * bool(angle))
        glyphs = [patch_stages.close_up, patch_stages.descriptor, patch_stages.reconstruction]
        shown = [glyph for glyph in glyphs if glyph]
        self.stages.present(shown, ["Close up", "Descriptor", "After PCA"][: len(shown)])
        erased = judgement is not None and judgement.erased[report.row]
        title = f"Its log odds for {judgement.label} against each rival" if judgement else ""
        self._class_title.setText("This patch is erased, so it adds nothing" if erased else title)
        self.follow.setVisible(judgement is not None and not erased)
        self.classes.present(_class_bars(judgement, report.row) if judgement and not erased else [])
        self.densities.present(_density_bars(report) if report.densities is not None else [])
        self._class_title.setVisible(judgement is not None)
        self._density_title.setVisible(bool(self.densities.bars))
        self._density_title.setText(
            f"How the densities of {judgement.label} fit it" if judgement else ""
        )
        wanted = report.panel.picture, report.row, report.pipeline
        if wanted != self._searched:
            self._searched = wanted
            self._alike_title.setText("Looking for similar patches…")
            self._session.inspector.find_alike(report, self._viewer.file, self._list, self._excuse)

    def _open_equation(self) -> None:
        self._session.navigation.show_topic(Topic.EQUATION)

    def _list(self, training_patches: list[TrainingPatch]) -> None:
        self._alike_title.setText("Similar patches in the training images")
        self.alike.training_patch(training_patches)

    def _excuse(self, why: str) -> None:
        self._alike_title.setText(why)
        self.alike.training_patch([])


def _class_bars(judgement: Judgement, row: int) -> list[Bar]:
    """Against the strongest classes, the rival first. A tag stands against its absence."""
    scores, names = judgement.scores[row], judgement.classifier.classes
    own = scores[names.index(judgement.label)]
    ranked = np.argsort(-judgement.explanation.scores, kind="stable").tolist()
    leads = {names[at]: own - scores[at] for at in ranked if names[at] != judgement.label}
    shown = list(leads.items())[:_MOST_BARS] if judgement.rival else [("its absence", own)]
    return [
        Bar(name, lead, signed(lead, 3), colour("for" if lead > 0 else "against"))
        for name, lead in shown
    ]


def _density_bars(report: PatchReport) -> list[Bar]:
    assert report.densities is not None and report.panel.judgement is not None
    scores = report.densities
    legend = report.panel.judgement.legend(report.panel.address(report.row)[0])
    best = np.argsort(-scores)[:_MOST_BARS].tolist()
    floor = scores[best].min() - 0.1 * (np.ptp(scores[best]) or 1)
    return [
        Bar(
            sentence_case(legend.name(at)),
            scores[at] - floor,
            signed(scores[at]),
            QColor(*legend.ink(at).rgb),
        )
        for at in best
    ]

"""The stage, and under it the curves once there are any."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from classifire.views.kit.controls import button
from classifire.views.kit.panes import Empty
from classifire.views.kit.staging import CURVES, backstage, cue
from classifire.views.viewer.stage import ImageStage
from classifire.workspace.session import Session

if TYPE_CHECKING:
    from classifire.views.viewer.curves import Curves

_CURVES_SHARE = 0.26


class ImageTab(QSplitter):
    def __init__(self, session: Session, open_folder: Callable[[], object]) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._session = session
        self._empty = Empty(
            "",
            "",
            button("Open a folder", open_folder, role="primary"),
            button("Open the example", session.documents.open_example),
        )
        self.stage = ImageStage(session, self._empty)
        self.curves: Curves | None = None
        self.addWidget(self.stage)
        self.setStretchFactor(0, 1)
        session.training.curve_changed.connect(self._show_curves)
        session.documents.jobs.changed.connect(self._explain_emptiness)
        self._explain_emptiness()

    def _explain_emptiness(self) -> None:
        opening = self._session.documents.jobs.busy
        if opening or self._session.workspace.catalogue:
            self._empty.say("Opening…" if opening else "Choose an image")
        else:
            self._empty.say(
                "Drop a folder of images here",
                "With a folder for each class. A table of labels, a project or a model will do.",
            )

    def _show_curves(self) -> None:
        training, result = self._session.training, self._session.workspace.result
        wanted = bool(training.history or (result and len(result.curve)))
        if wanted and self.curves is None:
            from classifire.views.viewer.curves import Curves

            self.curves = backstage(cue(Curves(self._session), CURVES))
            self.addWidget(self.curves)
            share = round(_CURVES_SHARE * self.height())
            self.setSizes([self.height() - share, share])
        if self.curves is not None:
            self.curves.setVisible(wanted)

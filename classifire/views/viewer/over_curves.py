"""A view that follows the replay, and under it the curves once there are any."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from classifire.views.kit.staging import CURVES, backstage, cue
from classifire.workspace.training.replay import Replay

if TYPE_CHECKING:
    from classifire.views.viewer.curves import Curves

_CURVES_SHARE = 0.26


class OverCurves(QSplitter):
    def __init__(self, view: QWidget, replay: Replay) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self.replay = replay
        self.curves: Curves | None = None
        self._wanted = False
        self.addWidget(view)
        self.setStretchFactor(0, 1)
        replay.curve_changed.connect(self.show_curves)

    def wants_curves(self) -> bool:
        return bool(self.replay.history or len(self.replay.curve()))

    def show_curves(self) -> None:
        wanted = self.wants_curves()
        if wanted and self.curves is None:
            from classifire.views.viewer.curves import Curves

            self.curves = cue(backstage(Curves(self.replay)), CURVES)
            self.curves.folded.connect(self._share_room)
            self.addWidget(self.curves)
            self._share_room()
        if self.curves is not None and wanted != self._wanted:
            self.curves.setVisible(wanted)
        self._wanted = wanted

    def _share_room(self) -> None:
        folded = self.curves is not None and self.curves.plot.isHidden()
        share = 1 if folded else round(_CURVES_SHARE * self.height())
        self.setSizes([self.height() - share, share])

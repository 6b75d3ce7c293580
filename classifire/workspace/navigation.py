"""Which tab is in front, and which image goes with it."""

from enum import StrEnum
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from classifire.workspace.viewer import Viewer
from classifire.workspace.workspace import Workspace


class Tab(StrEnum):
    IMAGE = "Image"
    DENSITIES = "Densities"
    RESULTS = "Results"
    RUNS = "Runs"
    CLASSIFY = "Classify"
    CHECK = "Check"


class Navigation(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, viewer: Viewer) -> None:
        super().__init__()
        self._workspace, self._viewer = workspace, viewer
        self.tab = Tab.IMAGE
        self._labelled: Path | None = None
        workspace.opened.connect(self._show_first)
        viewer.summoned.connect(lambda: self.show(Tab.IMAGE))

    def show(self, tab: Tab) -> None:
        """Classify shows new images, and the other tabs the labelled one that was in view."""
        if tab is self.tab:
            return
        viewer, catalogue = self._viewer, self._workspace.catalogue
        if catalogue and viewer.file in catalogue.by_file:
            self._labelled = viewer.file
        elif catalogue and self.tab is Tab.CLASSIFY:
            viewer.show(self._labelled)
        self.tab = tab
        viewer.set_classifying(tab is Tab.CLASSIFY)
        self.changed.emit()

    def _show_first(self) -> None:
        self._labelled = None
        only_a_model = self._workspace.result and not self._workspace.catalogue
        self.show(Tab.CLASSIFY if only_a_model else Tab.IMAGE)

"""Which tab is in front, and which image goes with it."""

from enum import StrEnum

from PySide6.QtCore import QObject, Signal

from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Tab, Tool
from classifire.workspace.viewing.viewer import Viewer
from llmm_core.data.images.source import Source


class RunsPage(StrEnum):
    RUNS = "runs"
    COMPARE = "compare"
    SWEEP = "sweep"


class Topic(StrEnum):
    """Of the tab Mathematics."""

    EQUATION = "equation"
    MAP = "map"
    PLAYGROUND = "playground"


class Navigation(QObject):
    changed = Signal()
    #: The user wants to set the smallest detail, or the region to look at.
    detail_wanted = Signal()
    #: The list of images is asked to show only some: a title, and their files.
    picked = Signal(str, object)
    #: Densities is asked to scroll to one.
    density_opened = Signal(int)

    def __init__(self, workspace: Workspace, viewer: Viewer) -> None:
        super().__init__()
        self._workspace, self._viewer = workspace, viewer
        self.tab = Tab.IMAGE
        self.runs_page, self.topic = RunsPage.RUNS, Topic.EQUATION
        #: Whether Classify shows the camera in the place of its files.
        self.at_camera = False
        self._labelled: Source | None = None
        workspace.opened.connect(self._show_first)
        viewer.front_wanted.connect(lambda: self.show(Tab.IMAGE))

    def show(self, tab: Tab) -> None:
        """Classify shows new images, and the other tabs the labelled one that was in view."""
        if tab is self.tab:
            return
        viewer, catalogue = self._viewer, self._workspace.catalogue
        if catalogue and viewer.file in catalogue.by_file:
            self._labelled = viewer.file
        elif catalogue and self.tab is Tab.CLASSIFY:
            viewer.show(self._labelled or catalogue.first_file)
        self.tab = tab
        viewer.set_classifying(tab is Tab.CLASSIFY)
        self.changed.emit()

    def show_runs(self, page: RunsPage) -> None:
        self.runs_page = page
        self.show(Tab.RUNS)
        self.changed.emit()

    def show_topic(self, topic: Topic) -> None:
        self.topic = topic
        self.show(Tab.MATHEMATICS)
        self.changed.emit()

    def show_camera(self) -> None:
        """Its page. The camera itself stays off."""
        self.show(Tab.CLASSIFY)
        self.at_camera = True
        self.changed.emit()

    def leave_camera(self) -> None:
        if self.at_camera:
            self.at_camera = False
            self.changed.emit()

    def edit_with(self, tool: Tool) -> None:
        self.show(Tab.IMAGE)
        self._viewer.set_mode(tool, editing=True)

    def _show_first(self) -> None:
        self._labelled = None
        self.leave_camera()
        project = self._workspace.project
        if not project.current and project.pile.is_being_sorted(project.catalogue):
            self.show(Tab.SORT)
        else:
            classifying = project.current and (project.watched or not project.catalogue)
            self.show(Tab.CLASSIFY if classifying else Tab.IMAGE)

"""The main window: the images, the tabs, the settings and the patch."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QStackedWidget, QTabBar, QWidget

from classifire.views import dialogs, placement, theme
from classifire.views.advice import Advice
from classifire.views.commands import Commands
from classifire.views.controls import Elided, column, holding, row, rule
from classifire.views.drops import receive
from classifire.views.image_list import ImageList
from classifire.views.image_tab import ImageTab
from classifire.views.job_bar import JobBar
from classifire.views.lesson_card import LessonCard
from classifire.views.menus import Menus
from classifire.views.notice_bar import NoticeBar
from classifire.views.panes import Lazy
from classifire.views.patch_panel import PatchPanel
from classifire.views.settings_form import SettingsForm
from classifire.views.thumbnails import Thumbnails
from classifire.views.toolbar import Toolbar
from classifire.workspace.session import Session
from classifire.workspace.summary import status_line
from llmm_core.errors import InputError

_PRESENTATION_ZOOM = 1.45
_FULL_SCREEN = Qt.WindowState.WindowFullScreen


class Window(QMainWindow):
    #: The module and class of each tab. One is imported and built when it is first shown.
    TABS: ClassVar[dict[str, tuple[str, str]]] = {
        "Image": ("classifire.views.image_tab", "ImageTab"),
        "Densities": ("classifire.views.densities_tab", "DensitiesTab"),
        "Results": ("classifire.views.results_tab", "ResultsTab"),
        "Runs": ("classifire.views.runs_tab", "RunsTab"),
        "Classify": ("classifire.views.classify_tab", "ClassifyTab"),
        "Check": ("classifire.views.check_tab", "CheckTab"),
    }
    #: These take their places while the model in use is a detector.
    DETECTOR_TABS: ClassVar[dict[str, tuple[str, str]]] = {
        "Densities": ("classifire.views.box_results", "NoDensitiesTab"),
        "Results": ("classifire.views.box_results", "BoxResultsTab"),
        "Classify": ("classifire.views.detect_tab", "DetectTab"),
    }

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("classifire"))
        self.memory = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "classifire", "window"
        )
        self.theme, self.presenting = str(self.memory.value("theme", "System")), False
        self._dress()
        self.session = session = Session()
        self.commands, self.thumbnails = Commands(self), Thumbnails(session)
        self.images, self.form = (
            ImageList(session, self.thumbnails),
            SettingsForm(session.workspace),
        )
        self.patch, self.notices = PatchPanel(session), NoticeBar()
        self.lesson, self.advice = LessonCard(session, self.show_tab), Advice(self)
        self._views: dict[str, Any] = {}
        self._labelled: Path | None = None
        self._last_tab = "Image"
        self._lay_out()
        self.image_tab: ImageTab = self.view("Image")
        self.menus = Menus(self)
        self.toolbar = Toolbar(self)
        self.addToolBar(self.toolbar)
        self._connect()
        self._show_status()
        self.image_tab.setFocus()

    def _lay_out(self) -> None:
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        for name in self.TABS:
            self.tabs.addTab(name)
        self._head = row(self.tabs, None, margins=(6, 0, 0, 0))
        centre = column(self._head, rule(), self.notices, self.lesson, (self._pages, 1), spacing=0)
        self._side = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self._columns = QSplitter(handleWidth=1)
        self._side.addWidget(self.form)
        self._side.addWidget(self.patch)
        for part in (self.images, holding(centre, "panel"), self._side):
            self._columns.addWidget(part)
        self._columns.setStretchFactor(1, 1)
        self._columns.setCollapsible(1, False)
        self._side.setChildrenCollapsible(False)
        self.setCentralWidget(self._columns)
        self.status, self.job_bars = Elided(role="muted"), [JobBar(j) for j in self.session.jobs]
        self.statusBar().setContentsMargins(10, 0, 0, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.status, 1)
        for bar in self.job_bars:
            self.statusBar().addPermanentWidget(bar)
            bar.hide()
        self.statusBar().setMinimumHeight(self.fontMetrics().height() + 12)
        placement.place(self, self._columns, self.memory)

    def _connect(self) -> None:
        workspace, documents = self.session.workspace, self.session.documents
        self.tabs.currentChanged.connect(self._turn_page)
        self.patch.unfolded.connect(self._make_room)
        workspace.noticed.connect(self.notices.present)
        workspace.opened.connect(self._show_first_tab)
        workspace.results_changed.connect(self._show_status)
        self.session.viewer.finder.replaced.connect(self._show_view)
        documents.changed.connect(self._show_status)
        documents.checked.connect(self._count_findings)
        self.session.training.began.connect(self.notices.dismiss)
        self.session.viewer.summoned.connect(partial(self.show_tab, "Image"))
        self.image_tab.stage.density_opened.connect(self._open_density)
        QApplication.styleHints().colorSchemeChanged.connect(self._dress)

    @property
    def tab(self) -> str:
        return list(self.TABS)[self.tabs.currentIndex()]

    def view(self, name: str) -> Any:
        finds = self.session.viewer.finder.detector is not None
        module, kind = (self.TABS | self.DETECTOR_TABS if finds else self.TABS)[name]
        if kind not in self._views:
            self._views[kind] = getattr(import_module(module), kind)(self)
            self._pages.addWidget(self._views[kind])
        return self._views[kind]

    def show_tab(self, name: str) -> None:
        self.tabs.setCurrentIndex(list(self.TABS).index(name))

    def draw_boxes(self) -> None:
        self.notices.dismiss()
        self.show_tab("Image")
        self.session.viewer.set_mode("boxes")
        boxes = self.image_tab.stage.box_view()
        boxes.draw.setChecked(True)
        boxes.invalidate()

    def slide(self) -> QWidget:
        """The tab in view or, if it scrolls, all of its page."""
        view = self.view(self.tab)
        return view.page.widget() if hasattr(view, "page") and view.page.isVisible() else view

    def set_theme(self, name: str) -> None:
        self.theme = name
        self.memory.setValue("theme", name)
        self._dress()

    def toggle_presentation(self) -> None:
        self.presenting = not self.presenting
        self.menus.actions["Presentation"].setChecked(self.presenting)
        for part in (self.images, self._side, self.menuBar()):
            part.setVisible(not self.presenting)
        self.toolbar.present(self.presenting)
        # The row of the tabs goes to the picture.
        (self.toolbar.room if self.presenting else self._head).insertWidget(0, self.tabs)
        self._dress()
        if self.presenting:
            self._state = self.windowState()
        self.setWindowState(self._state | _FULL_SCREEN if self.presenting else self._state)

    def _dress(self) -> None:
        dark = theme.system_is_dark() if self.theme == "System" else self.theme == "Dark"
        theme.apply(dark, _PRESENTATION_ZOOM if self.presenting else 1)
        for view in self.findChildren(Lazy):
            view.invalidate()

    def _turn_page(self) -> None:
        """Classify shows new images, and the other tabs the labelled one that was in view."""
        viewer, catalogue = self.session.viewer, self.session.workspace.catalogue
        if catalogue and viewer.file in catalogue.by_file:
            self._labelled = viewer.file
        elif catalogue and self._last_tab == "Classify":
            viewer.show(self._labelled)
        self._last_tab = self.tab
        viewer.set_classifying(self.tab == "Classify")
        self._show_view()

    def _show_view(self) -> None:
        self._pages.setCurrentWidget(self.view(self.tab))

    def _make_room(self, wanted: int) -> None:
        height = min(wanted, round(self._side.height() * 0.56))
        self._side.setSizes([self._side.height() - height, height])

    def _open_density(self, density: int) -> None:
        self.show_tab("Densities")
        if not self.session.viewer.finder.detector:
            self.view("Densities").reveal(density)

    def _show_first_tab(self) -> None:
        workspace, self._labelled = self.session.workspace, None
        self.show_tab("Image" if workspace.catalogue or not workspace.result else "Classify")

    def _count_findings(self) -> None:
        report = self.session.documents.report
        findings = len(report.warnings) + bool(report.rejected) if report else 0
        at = list(self.TABS).index("Check")
        self.tabs.setTabText(at, f"Check ({findings})" if findings else "Check")

    def _show_status(self) -> None:
        workspace = self.session.workspace
        name = workspace.project.name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – ClassiFIRE" if name else "ClassiFIRE[*]")
        self.setWindowModified(self.session.documents.modified)
        self.status.setText(status_line(workspace))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        grid = self.images.grid
        point = event.position().toPoint()
        on_list = self.images.isVisible() and self.images.rect().contains(
            self.images.mapFrom(self, point)
        )
        name = grid.group_at(grid.viewport().mapFrom(self, point))[0] if on_list else None
        receive(self, event.mimeData(), on_list, name)
        # Told of a move, a file manager would delete the originals.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.presenting:
            self.toggle_presentation()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.workspace.exports.busy and not dialogs.confirm(
            self, "An export has not finished. Quit all the same?"
        ):
            event.ignore()
            return
        try:
            self.session.documents.put_away()
        except InputError as error:
            if not dialogs.confirm(self, f"{error}\n\nQuit and lose it?"):
                event.ignore()
                return
        self.session.close()
        if not self.presenting:
            placement.remember(self, self._columns, self.memory)
        event.accept()

"""The main window: the images, the tabs, the settings and the patch."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QStackedWidget, QTabBar, QWidget

from classifire.views.browser.image_list import ImageList
from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.commands import Commands
from classifire.views.kit import dialogs, theme
from classifire.views.kit.controls import Elided, column, holding, row, rule
from classifire.views.kit.panes import Lazy
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.theme import Theme
from classifire.views.reading.card import ReadingCard
from classifire.views.registry import TASKS
from classifire.views.settings.settings_form import SettingsForm
from classifire.views.shell import placement
from classifire.views.shell.advice import Advice
from classifire.views.shell.detail_offer import DetailOffer
from classifire.views.shell.drops import receive
from classifire.views.shell.figures import Figures
from classifire.views.shell.job_bar import JobBar
from classifire.views.shell.menus import Handlers, Menus
from classifire.views.shell.notice_bar import NoticeBar
from classifire.views.shell.presentation import Presentation
from classifire.views.shell.toolbar import Toolbar
from classifire.views.shell.upgrade_offer import UpgradeOffer
from classifire.views.tabs.makers import camera_view, common_tab
from classifire.views.teaching.help_menu import Help
from classifire.views.teaching.lesson_card import LessonCard
from classifire.views.viewer.image_tab import ImageTab
from classifire.views.viewer.patch_panel import PatchPanel
from classifire.workspace.project.summary import status_line
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab
from classifire.workspace.viewing.navigation import RunsPage, Topic
from llmm_core.errors import InputError


class Window(QMainWindow):
    TABS = tuple(Tab)

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("classifire"))
        self.memory = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "classifire", "window"
        )
        remembered = self.memory.value("theme")
        self.theme = next((each for each in Theme if each == remembered), Theme.SYSTEM)
        theme.apply(self.theme.dark)
        self.session = session = Session(TASKS)
        self.commands, self.thumbnails = Commands(session), Thumbnails(session)
        self.images, self.form = (
            ImageList(session, self.thumbnails),
            SettingsForm(session.workspace),
        )
        self.patch, self.notices = PatchPanel(session), NoticeBar()
        self.lesson, self.advice = LessonCard(session), Advice(session, self.notices, self.memory)
        self.reading = backstage(ReadingCard(session, self.thumbnails))
        self._views: dict[tuple[Tab, object], QWidget] = {}
        self._lay_out()
        self.image_tab = ImageTab(session, self.commands.open_folder)
        self._views[Tab.IMAGE, None] = self.image_tab
        self._pages.addWidget(self.image_tab)
        self.figures = Figures(session, lambda: self.view(self.tab), self.memory)
        self.help = Help(self, self.lesson)
        self.presentation = Presentation(self, session, self.lesson, self.images.move_by)
        handlers = Handlers(
            self.commands,
            self.images,
            self.figures,
            self.help,
            self.presentation,
            self.advice.discard,
            self.set_theme,
        )
        self.menus = Menus(self, session, handlers, self.memory)
        self.menus.themes[self.theme].setChecked(True)
        self.toolbar = Toolbar(session, self.menus, self.commands.choose_preset)
        self.addToolBar(self.toolbar)
        self._connect()
        # After that, so that it speaks once a new training has cleared the notices.
        self._upgrade_offer = UpgradeOffer(session, self.notices, self.memory)
        self.detail = DetailOffer(self, session, self.notices)
        self._show_status()
        self.image_tab.setFocus()

    def _lay_out(self) -> None:
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        for name in self.TABS:
            self.tabs.addTab(name)
        head = backstage(cue(holding(row(self.tabs, None, margins=(6, 0, 0, 0))), "tabs"))
        centre = column(
            head, rule(), self.notices, self.reading, self.lesson, (self._pages, 1), spacing=0
        )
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
        self.job_bars.append(JobBar(self.session.viewer.lane))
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
        self.tabs.currentChanged.connect(lambda at: self.session.navigation.show(self.TABS[at]))
        self.session.navigation.changed.connect(self._show_view)
        self.form.sweep_wanted.connect(partial(self.session.sweeps.plan.vary, alone=True))
        self.form.sweep_wanted.connect(lambda: self.session.navigation.show_runs(RunsPage.SWEEP))
        self.session.viewer.patch_changed.connect(self._share_columns)
        self.session.viewer.changed.connect(self._offer_patch)
        self.lesson.changed.connect(self.advice.end_welcome)
        self.patch.unfolded.connect(self._make_room)
        workspace.noticed.connect(self.notices.present)
        workspace.results_changed.connect(self._show_status)
        self.session.training.model_changed.connect(self._show_view)
        documents.changed.connect(self._show_status)
        documents.checked.connect(self._count_findings)
        self.session.training.began.connect(self.notices.dismiss)
        self.presentation.changed.connect(self._follow_presentation)
        QApplication.styleHints().colorSchemeChanged.connect(self._dress)

    @property
    def tab(self) -> Tab:
        return self.session.navigation.tab

    def view(self, tab: Tab) -> Any:
        """It is built when it is first asked for."""
        task = self.session.training.task
        make = task.tabs().get(tab)
        key: tuple[Tab, object] = tab, task if make else None
        if tab is Tab.CLASSIFY and self.session.navigation.at_camera:
            key, make = (tab, camera_view), partial(camera_view, self.session)
        if key not in self._views:
            self._views[key] = make() if make else common_tab(tab)(self.session)
            self._pages.addWidget(self._views[key])
        return self._views[key]

    def set_theme(self, chosen: Theme) -> None:
        self.theme = chosen
        self.memory.setValue("theme", chosen.value)
        self._dress()

    def _follow_presentation(self) -> None:
        self.menus.presentation.setChecked(self.presentation.active)
        self.toolbar.present(self.presentation.active)
        self._dress()
        self._share_columns()

    def _dress(self) -> None:
        theme.apply(self.theme.dark, self.presentation.zoom)
        for view in self.findChildren(Lazy):
            view.invalidate()

    def _show_view(self) -> None:
        self.tabs.setCurrentIndex(self.TABS.index(self.tab))
        self._share_columns()
        self._pages.setCurrentWidget(self.view(self.tab))

    def _share_columns(self) -> None:
        """A view with images of its own gets the whole width, but for a patch that is chosen."""
        presenting, pictured = self.presentation.active, self.tab in (Tab.IMAGE, Tab.CLASSIFY)
        playground = (
            self.tab is Tab.MATHEMATICS and self.session.navigation.topic is Topic.PLAYGROUND
        )
        narrow = not (self.tab in (Tab.SORT, Tab.CLASSIFY) or playground or presenting)
        self.images.setVisible(narrow)
        self.form.setVisible(not presenting)
        self._side.setMinimumWidth(self.width() // 3 * presenting)
        self._side.setVisible(narrow or (pictured and self.session.viewer.patch is not None))

    def _offer_patch(self) -> None:
        """Boxes, defects and marks have no patches to click."""
        scene = self.session.viewer.scene
        self.patch.setVisible(scene is not None and isinstance(scene.mode, Mode))

    def _make_room(self, wanted: int) -> None:
        height = min(wanted, round(self._side.height() * 0.56))
        self._side.setSizes([self._side.height() - height, height])

    def _count_findings(self) -> None:
        report = self.session.documents.report
        findings = len(report.warnings) + bool(report.rejected) if report else 0
        at = self.TABS.index(Tab.CHECK)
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
        receive(self.session, event.mimeData(), on_list, name)
        # Told of a move, a file manager would delete the originals.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.presentation.active:
            self.presentation.toggle()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.workspace.exports.busy and not dialogs.confirm(
            self, "An export has not finished. Do you want to quit anyway?"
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
        if not self.presentation.active:
            placement.remember(self, self._columns, self.memory)
        event.accept()

"""The menus with their shortcuts, and which of their entries apply."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from classifire.views.browser.image_list import ImageList
from classifire.views.camera.choosing import classify_video
from classifire.views.camera.watch_bar import watch_folder
from classifire.views.commands import Commands
from classifire.views.kit.controls import menu_text
from classifire.views.kit.theme import Theme
from classifire.views.shell.drops import paste
from classifire.views.shell.figures import Figures
from classifire.views.shell.presentation import Presentation
from classifire.views.shell.upkeep import add_upkeep
from classifire.views.teaching.help_menu import Help
from classifire.workspace.documents.recovery import Unsaved, unsaved_work
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab, Tool
from llmm_core.data.writers.boxes import COCO_LAYOUT, YOLO_LAYOUT

_MOST_RECENT = 8
_MODE_KEYS = {Mode.POINTS: "Alt+1", Mode.ALIGNMENT: "Alt+2", Mode.EVIDENCE: "Alt+3"}
Condition = Callable[[], object]


class Handlers(NamedTuple):
    """For the entries that work on widgets, and not on the session alone."""

    commands: Commands
    images: ImageList
    figures: Figures
    help: Help
    presentation: Presentation
    discard: Callable[[Sequence[Unsaved]], object]
    set_theme: Callable[[Theme], object]


class Menus:
    """The actions that have buttons too are its attributes."""

    def __init__(
        self, host: QMainWindow, session: Session, handlers: Handlers, memory: QSettings
    ) -> None:
        self._host, self._session, self._handlers, self._memory = host, session, handlers, memory
        self.themes: dict[Theme, QAction] = {}
        self._conditions: dict[QAction, Condition] = {}
        workspace = session.workspace
        self._data: Condition = lambda: workspace.catalogue
        self._model: Condition = lambda: workspace.result
        bar = host.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view(bar.addMenu("&View"))
        self._run(bar.addMenu("&Run"))
        handlers.help.fill(help_menu := bar.addMenu("&Help"), self._add)
        add_upkeep(help_menu, self._add, host, session)
        session.documents.used.connect(self._remember)
        for signal in (workspace.changed, workspace.jobs.changed, session.training.changed):
            signal.connect(self.refresh)
        for signal in (session.viewer.changed, handlers.presentation.steering_changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for action, applies in self._conditions.items():
            action.setEnabled(bool(applies()))

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: str = "",
        when: Condition | None = None,
    ) -> QAction:
        action = menu.addAction(text, lambda: act())
        action.setShortcut(QKeySequence(keys))
        # Shortcuts must work while the menu bar is hidden.
        self._host.addAction(action)
        if when:
            self._conditions[action] = when
        return action

    def _file(self, menu: QMenu) -> None:
        do, documents = self._handlers.commands, self._session.documents
        workspace = self._session.workspace
        self.open_folder = self._add(menu, "Open &folder…", do.open_folder, "Ctrl+O")
        self._add(menu, "&Open project, model or table…", do.open_file, "Ctrl+Shift+O")
        tests = menu.addMenu("Open &test data")
        self._add(tests, "Test folder…", do.open_test_folder, when=self._data)
        self._add(tests, "Test table…", do.open_test_table, when=self._data)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        unsaved = menu.addMenu("Recover &unsaved work")
        unsaved.aboutToShow.connect(partial(self._list_unsaved, unsaved))
        examples = menu.addMenu("E&xamples")
        self._add(examples, "Synthetic example", documents.open_example)
        for task in self._session.tasks:
            for title, open_example in task.examples().items():
                self._add(examples, title, open_example)
        self._add(examples, "Caltech-101 (download)", documents.open_caltech)
        self._add(
            menu,
            "&How the data was read",
            documents.reading_wanted.emit,
            when=lambda: workspace.catalogue and workspace.catalogue.splits.reading,
        )
        self._add(menu, "&Locate images…", do.locate, when=lambda: documents.missing)
        menu.addSeparator()

        def something() -> object:
            return workspace.catalogue or workspace.result or workspace.project.pile.files

        self.save = self._add(menu, "&Save project", do.save, "Ctrl+S", something)
        self._add(menu, "Save project &as…", do.save_as, "Ctrl+Shift+S", something)
        self._add(menu, "Save &model…", do.save_model, when=self._model)
        export, figures = menu.addMenu("&Export"), self._handlers.figures
        self._add(export, "Figure as PNG…", figures.save_png, "Ctrl+E")
        self._add(export, "Figure as SVG…", figures.save_svg, "Ctrl+Shift+E")
        self._add(export, "Replay as GIF…", figures.save_replay)
        sizes = export.addMenu("Si&ze of figures")
        sizes.aboutToShow.connect(partial(figures.list_options, sizes))
        export.addSeparator()
        self._add(
            export,
            "Report as HTML…",
            do.export_report,
            when=lambda: workspace.result and workspace.result.evaluations,
        )
        self._add(export, "Model as ONNX…", do.export_model, when=self._model)
        self._add(export, "Labels as CSV…", do.export_labels, when=self._data)
        boxed: Condition = lambda: workspace.catalogue and workspace.catalogue.has_boxes  # noqa: E731
        for layout in (YOLO_LAYOUT, COCO_LAYOUT):
            self._add(
                export, f"Boxes as {layout.title}…", partial(do.export_boxes, layout), when=boxed
            )
        self._add(export, "Settings as TOML…", do.export_settings)
        menu.addSeparator()
        self._add(menu, "&Quit", self._host.close, "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        on, workspace = self._handlers, self._session.workspace
        keys = QKeySequence.StandardKey
        for action, key in (
            (workspace.undo.createUndoAction(self._host, "&Undo"), keys.Undo),
            (workspace.undo.createRedoAction(self._host, "&Redo"), keys.Redo),
        ):
            action.setShortcuts(key)
            menu.addAction(action)
            self._host.addAction(action)
        menu.addSeparator()
        self._add(menu, "Copy fi&gure", on.figures.copy, "Ctrl+C")
        self._add(menu, "&Copy as command", on.commands.copy_command, "Ctrl+Shift+C", self._data)
        self._add(menu, "&Paste image", partial(paste, self._session), "Ctrl+V")
        self._add(menu, "&Find image", on.images.search.setFocus, "Ctrl+F", self._data)
        menu.addSeparator()
        for tool in self._session.tasks.tools:
            edit = partial(self._session.navigation.edit_with, tool)
            self._add(menu, tool.edit_title, edit, tool.edit_keys, self._data)
        choose_detail = self._session.navigation.detail_wanted.emit
        self._add(menu, "&Detail and region…", choose_detail, when=self._data)
        self._add(menu, "&Add class…", on.images.add_class, when=self._data)
        self._add(
            menu,
            "Use the test images for &training",
            partial(workspace.edit_data, "use test images", lambda data: data.without_test()),
            when=lambda: workspace.catalogue and workspace.catalogue.splits.test,
        )

    def _view(self, menu: QMenu) -> None:
        on, viewer = self._handlers, self._session.viewer
        for at, tab in enumerate(Tab, 1):
            self._add(menu, tab, partial(self._session.navigation.show, tab), f"Ctrl+{at}")
        menu.addSeparator()
        tools = {tool: tool.keys for tool in self._session.tasks.tools}
        modes: Iterable[tuple[Mode | Tool, str]] = chain(_MODE_KEYS.items(), tools.items())
        for mode, keys in modes:
            show, when = partial(viewer.set_mode, mode), partial(viewer.can_show, mode)
            self._add(menu, str(mode).capitalize(), show, keys, when)
        compare = lambda: viewer.set_comparing(not viewer.comparing)  # noqa: E731
        self._add(menu, "Side by side", compare, "Alt+4", lambda: viewer.can_compare)
        self._add(menu, "Next image", partial(on.images.move_by, 1), "Ctrl+Right", self._data)
        self._add(menu, "Previous image", partial(on.images.move_by, -1), "Ctrl+Left", self._data)
        menu.addSeparator()
        talk = on.presentation
        self.presentation = self._add(menu, "&Presentation", talk.toggle, "F11")
        self.presentation.setCheckable(True)
        self._add(menu, "Show or hide its controls", talk.pin, "Ctrl+T", lambda: talk.active)
        for text, by, keys in (("Go on", 1, "PgDown"), ("Go back", -1, "PgUp")):
            self._add(menu, text, partial(talk.go, by), keys, lambda: talk.steerable)
        themes, group = menu.addMenu("&Theme"), QActionGroup(menu)
        for theme in Theme:
            self.themes[theme] = action = self._add(themes, theme, partial(on.set_theme, theme))
            action.setCheckable(True)
            group.addAction(action)

    def _run(self, menu: QMenu) -> None:
        do, training, jobs = (
            self._handlers.commands,
            self._session.training,
            self._session.workspace.jobs,
        )
        free: Condition = lambda: self._data() and not jobs.busy  # noqa: E731
        steerable: Condition = lambda: training.running or free()  # noqa: E731
        self.extract = self._add(
            menu, "&Extract", training.extract, "F4", lambda: free() and self._can_extract()
        )
        self.train = self._add(menu, "&Train", training.train, "F5", free)
        further = partial(training.train, further=True)
        self.further = self._add(
            menu, "Train &further", further, "Shift+F5", lambda: free() and training.can_go_further
        )
        self.play = self._add(menu, "&Play or pause", training.play_or_pause, "F6", steerable)
        self.step = self._add(menu, "One &step", training.one_step, "F7", steerable)
        self.stop = self._add(menu, "Stop and &keep", training.stop, "F8", lambda: training.running)
        self._add(menu, "&Cancel", jobs.cancel, "Ctrl+.", lambda: jobs.busy)
        menu.addSeparator()
        self._add(menu, "Classify &images…", do.classify_images, "F9", self._model)
        self._add(menu, "Classify a f&older…", do.classify_folder, "Shift+F9", self._model)
        asking = self._session, self._host
        self._add(menu, "Classify a &video…", partial(classify_video, *asking), when=self._model)
        self._add(menu, "&Watch a folder…", partial(watch_folder, *asking), when=self._model)
        self._add(menu, "&Live camera", self._session.navigation.show_camera, "Ctrl+L")
        idle: Condition = lambda: self._model() and not jobs.busy  # noqa: E731
        self._add(menu, "&Measure on a folder…", do.measure_on_folder, when=idle)
        self._add(menu, "Measure on a ta&ble…", do.measure_on_table, when=idle)

    def _can_extract(self) -> bool:
        """Detectors and models of defects cut their patches only while they learn."""
        catalogue, settings = self._session.workspace.catalogue, self._session.workspace.settings
        work = catalogue and self._session.tasks.of(settings).extracting(catalogue.splits, settings)
        return bool(work) and not self._session.training.extracted

    def _recent(self) -> list[str]:
        return list(self._memory.value("recent", [], list))  # type: ignore[call-overload]

    def _remember(self, path: Path) -> None:
        names = dict.fromkeys([str(path.absolute()), *self._recent()])
        self._memory.setValue("recent", list(names)[:_MOST_RECENT])

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for name in self._recent():
            menu.addAction(menu_text(name), partial(self._session.documents.open, Path(name)))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _list_unsaved(self, menu: QMenu) -> None:
        menu.clear()
        for unsaved in (found := unsaved_work()):
            menu.addAction(
                menu_text(str(unsaved)), partial(self._session.documents.recover, unsaved)
            )
        if found:
            menu.addSeparator()
            menu.addAction("Discard all…", partial(self._handlers.discard, found))
        else:
            menu.addAction("There is none").setEnabled(False)

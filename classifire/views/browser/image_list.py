"""The labelled images: filtering them, and changing their labels and splits."""

from collections.abc import Callable, Collection, Sequence
from enum import StrEnum
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from classifire.views.browser.class_names import ask_class_name, rename_class
from classifire.views.browser.image_grid import ImageGrid
from classifire.views.browser.image_tiles import Tile
from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit import dialogs
from classifire.views.kit.controls import (
    Choice,
    column,
    heading,
    icon_button,
    label,
    menu_text,
    row,
)
from classifire.views.kit.keys import DELETE_KEYS
from classifire.workspace.project.catalogue import ROLES, Catalogue
from classifire.workspace.project.flags import Flag, flags_of
from classifire.workspace.session import Session
from llmm_core.data.images.source import Source
from llmm_core.data.names import class_name

_UNTAGGED, _NO_OBJECTS, _LEFT_OUT = "(no tag)", "(no objects)", "(left out)"


class Filter(StrEnum):
    """Those for a split have its role as their value."""

    ALL = "all"
    TRAINING = "train"
    VALIDATION = "validation"
    TEST = "test"
    MISTAKES = "wrong"
    UNSURE = "unsure"
    LEFT_OUT = "rejected"
    PICKED = "picked"

    @property
    def text(self) -> str:
        return self.name.replace("_", " ").capitalize()


def _searchable(text: str) -> str:
    return class_name(text).casefold()


class ImageList(QFrame):
    def __init__(self, session: Session, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._session, self._workspace = session, session.workspace
        self._picked: tuple[str, Collection[Source]] | None = None
        self._fresh = True
        self.grid, self.filter = ImageGrid(thumbnails), Choice("Which images are listed")
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the images")
        self.count, self.hint = label(role="caption"), label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._add = icon_button("add", self.add_class, "Add a class")
        head = row(heading("Images"), self.count, None, self._add, margins=(4, 0, 0, 0))
        tools = row((self.filter, 5), (self.search, 4), margins=(2, 0, 4, 0), spacing=4)
        self.setLayout(
            column(head, tools, (self.hint, 1), (self.grid, 1), margins=(8, 4, 2, 0), spacing=4)
        )
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._pop_up)
        remove = QAction(self)
        remove.setShortcuts([QKeySequence(key) for key in DELETE_KEYS])
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(self._remove)
        self.grid.addAction(remove)
        self.grid.visited.connect(session.viewer.show_in_front)
        self.filter.chosen.connect(self._refilter)
        self.search.textChanged.connect(self.refresh)
        session.viewer.file_changed.connect(lambda: self.grid.go_to(session.viewer.file))
        session.navigation.picked.connect(self.show_only)
        self._workspace.opened.connect(self._forget)
        self._workspace.data_changed.connect(self.refresh)
        self._workspace.results_changed.connect(self.refresh)
        self._workspace.settings_changed.connect(self._follow_threshold)
        self.refresh()

    def show_only(self, title: str, files: Collection[Source]) -> None:
        self._picked = title, files
        self.search.clear()
        self._offer_filters(Filter.PICKED)
        self._refilter()

    def move_by(self, step: int) -> None:
        """Go to the next or the previous image of the list."""
        files = [tile.source for tiles in self.grid.groups.values() for tile in tiles]
        now = self._session.viewer.file
        if files:
            at = files.index(now) + step if now in files else 0
            self._session.viewer.show_in_front(files[at % len(files)])

    def refresh(self) -> None:
        catalogue = self._workspace.catalogue
        self._threshold = self._workspace.unsure_below
        self._offer_filters(self.filter.value)
        flags = flags_of(self._workspace)
        groups = self._groups(catalogue, flags) if catalogue else {}
        self.grid.present(groups, flags)
        self.count.setText(f"{len(catalogue.entries):,}" if catalogue else "")
        if catalogue and self._fresh:
            self._fresh = False
            self.grid.scroll_to_current()
        self.grid.setVisible(bool(groups))
        self.hint.setVisible(not groups)
        self.hint.setText(
            "No image matches the filter or the search."
            if catalogue
            else "No image has a label yet."
        )
        for control in (self.filter, self.search, self._add):
            control.setEnabled(catalogue is not None)

    def _offer_filters(self, value: Filter | None) -> None:
        catalogue, result = self._workspace.catalogue, self._workspace.result
        parts = catalogue.parts if catalogue else {}
        offered = [Filter.ALL, *(Filter(role) for role, part in parts.items() if part)]
        if result and (split := result.headline_split) and result.evaluations[split].data:
            offered += [Filter.MISTAKES] + [Filter.UNSURE] * bool(result.evaluations[split].answers)
        if catalogue and catalogue.rejected:
            offered.append(Filter.LEFT_OUT)
        picked = {Filter.PICKED: self._picked[0]} if self._picked else {}
        self.filter.offer({each: each.text for each in offered} | picked, value)

    def _groups(self, catalogue: Catalogue, flags: dict[Source, Flag]) -> dict[str, Sequence[Tile]]:
        chosen, words = self.filter.value, _searchable(self.search.text())
        bare = _NO_OBJECTS if catalogue.has_boxes else _UNTAGGED
        groups: dict[str, Sequence[Tile]] = {
            name or bare: entries for name, entries in catalogue.by_label.items()
        }
        if chosen is Filter.LEFT_OUT:
            groups = {_LEFT_OUT: catalogue.rejected}
        elif chosen is not Filter.ALL:
            files = self._files_of(chosen, catalogue, flags)
            groups = {
                name: [t for t in tiles if t.source in files] for name, tiles in groups.items()
            }
        for name, tiles in groups.items():
            if words and words not in _searchable(name):
                groups[name] = [tile for tile in tiles if words in _searchable(tile.source.name)]
        everything = chosen is Filter.ALL and not words
        return {name: tiles for name, tiles in groups.items() if tiles or everything}

    def _files_of(
        self, chosen: Filter, catalogue: Catalogue, flags: dict[Source, Flag]
    ) -> Collection[Source]:
        if chosen in ROLES:
            return set(catalogue.parts[chosen].sources)
        if chosen is Filter.PICKED and self._picked:
            return self._picked[1]
        wrong = chosen is Filter.MISTAKES
        return {file for file, flag in flags.items() if (flag.wrong if wrong else flag.unsure)}

    def _refilter(self) -> None:
        """Go to the first image that is left, unless the one in view is among them."""
        self.refresh()
        self.grid.scrollToTop()
        tiles = next(filter(None, self.grid.groups.values()), None)
        if tiles and not self.grid.index_of(self._session.viewer.file).isValid():
            self._session.viewer.show_in_front(tiles[0].source)

    def _follow_threshold(self) -> None:
        if self._threshold != self._workspace.unsure_below:
            self.refresh()

    def _forget(self) -> None:
        self._picked, self._fresh = None, True
        self.search.clear()
        self._offer_filters(Filter.ALL)

    def add_class(self) -> None:
        if name := ask_class_name(self._workspace, self):
            self._workspace.edit_data("add class", lambda data: data.with_class(name))

    def _remove(self) -> None:
        if files := self.grid.selected_files():
            self._workspace.edit_data("remove images", lambda data: data.without(files))

    def _pop_up(self, point: QPoint) -> None:
        name, is_heading = self.grid.group_at(point)
        menu = self.class_menu(name) if name and is_heading else self.image_menu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if not menu.isEmpty():
            menu.popup(self.grid.viewport().mapToGlobal(point))

    def _offer(
        self, menu: QMenu, text: str, title: str, change: Callable[[Catalogue], Catalogue]
    ) -> QAction:
        return menu.addAction(menu_text(text), lambda: self._workspace.edit_data(title, change))

    def class_menu(self, name: str) -> QMenu:
        menu, catalogue = QMenu(self), self._workspace.catalogue
        if catalogue is None or name not in catalogue.classes:
            return menu
        menu.addAction("Add images…", partial(self._add_images, name))
        menu.addAction("Rename…", partial(rename_class, self._session, self, name))
        merge = menu.addMenu("Merge into")
        for other in catalogue.classes:
            if other != name:
                merged = partial(Catalogue.renamed, old=name, new=other)
                self._offer(merge, other, "merge classes", merged)
        self._offer(menu, "Remove", "remove class", lambda data: data.without_class(name))
        return menu

    def image_menu(self) -> QMenu:
        menu, catalogue = QMenu(self), self._workspace.catalogue
        files = self.grid.selected_files() & catalogue.by_file.keys() if catalogue else set()
        if catalogue is None or not files:
            return menu
        labels = menu.addMenu("Tags" if catalogue.labelling == "tags" else "Label as")
        for name in catalogue.classes:
            have = all(name in catalogue.by_file[file].sample.labels for file in files)
            change = partial(Catalogue.labelled, files=files, name=name, present=not have)
            action = self._offer(labels, name, "change label", change)
            action.setCheckable(True)
            action.setChecked(have)
        roles = menu.addMenu("Use for")
        for role in ROLES:
            self._offer(
                roles,
                Filter(role).text,
                "move images",
                partial(Catalogue.moved, files=files, role=role),
            )
        menu.addAction("Remove from the project", self._remove)
        return menu

    def _add_images(self, name: str) -> None:
        if files := dialogs.ask_images(self):
            self._session.documents.add_images(files, name)

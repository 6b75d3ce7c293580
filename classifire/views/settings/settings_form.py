"""The settings. Common ones show first, and the rest fold away."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout, QMenu, QSizePolicy

from classifire.views.kit.controls import (
    below,
    button,
    column,
    heading,
    icon_button,
    label,
    row,
    tip,
)
from classifire.views.kit.panes import Page
from classifire.views.kit.theme import icon
from classifire.views.settings.fields import Field, field_title
from classifire.workspace.project.form import Section, sections
from classifire.workspace.project.workspace import Workspace
from llmm_core.errors import InputError

_NEW_FEATURES: dict[str, dict[str, Any]] = {
    "SIFT at SIFT points": {"points": [{"kind": "sift"}], "descriptor": {"kind": "sift"}},
    "Pixels at wavelet points": {},
    "Pixels on a grid": {"points": [{"kind": "grid"}]},
    "Dense SIFT": {
        "points": [{"kind": "dense"}],
        "sizes": [24],
        "descriptor": {"kind": "dense-sift"},
    },
    "Colour moments": {
        "points": [{"kind": "dense"}],
        "sizes": [24],
        "descriptor": {"kind": "colour-moments"},
    },
}


class SettingsForm(QFrame):
    #: The key of a setting of which the user wants to try several values.
    sweep_wanted = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._workspace, self._page = workspace, Page()
        self._sections: list[Section] = []
        self._unfolded: set[str] = set()
        self.fields: dict[str, Field] = {}
        self.problem = label(role="error", wrap=True)
        self.problem.setContentsMargins(12, 6, 12, 6)
        self.new_feature = QMenu(self)
        for name, feature in _NEW_FEATURES.items():
            self.new_feature.addAction(name, partial(self._add_feature, feature))
        self.setLayout(column((self._page, 1), self.problem, spacing=0))
        workspace.settings_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        self.problem.hide()
        old, self._sections = self._sections, sections(self._workspace.settings)
        if old != self._sections:
            self._build()
        for section in self._sections:
            for setting in section.settings:
                if field := self.fields.get(setting.key):
                    field.show_value(setting.value)

    def unfold(self, title: str) -> None:
        """Show the rest of a section, or hide it again."""
        self._unfolded ^= {title}
        self._build()
        self._folds[title].setFocus()

    def _build(self) -> None:
        focused = [
            key for key, f in self.fields.items() if f.isAncestorOf(self.focusWidget() or self)
        ]
        self.fields, self._folds = {}, dict[str, Any]()
        parts = [self._section(section) for section in self._sections]
        self._page.hold(column(*parts, None, margins=(12, 6, 8, 10), spacing=6))
        for key in set(focused) & self.fields.keys():
            self.fields[key].setFocus()

    def _section(self, section: Section) -> QLayout:
        is_open = section.title in self._unfolded
        head = row(heading(section.title), None, spacing=0)
        if section.feature is not None:
            self._add_feature_buttons(head, section.feature)
        if not all(setting.common for setting in section.settings):
            fold = button(
                "Less" if is_open else "More", partial(self.unfold, section.title), role="link"
            )
            fold.setIcon(icon("down" if is_open else "right"))
            fold.setIconSize(fold.iconSize() * 0.7)
            self._folds[section.title] = fold
            head.addWidget(fold)
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        grid.setHorizontalSpacing(6)
        grid.setColumnStretch(0, 2)
        grid.setColumnStretch(1, 3)
        ordered = sorted(section.settings, key=lambda setting: not setting.common)
        for at, setting in enumerate(each for each in ordered if each.common or is_open):
            self.fields[setting.key] = field = Field(setting)
            field.edited.connect(partial(self._set, setting.key))
            name = label(field_title(setting), wrap=True)
            name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            name.setToolTip(tip(f"{setting.help}\n{setting.key}"))
            name.setMinimumWidth(self.fontMetrics().horizontalAdvance("Patch size (px)") + 6)
            vary = QAction("Try several values", name)
            vary.triggered.connect(lambda _=False, key=setting.key: self.sweep_wanted.emit(key))
            for part in (name, field):
                part.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
                part.addAction(vary)
            grid.addWidget(name, at, 0)
            grid.addWidget(field, at, 1)
        return column(head, grid, spacing=3)

    def _add_feature_buttons(self, head: QLayout, index: int) -> None:
        count = len(self._workspace.settings.features)
        if count > 1:
            remove = partial(self._remove_feature, index)
            head.addWidget(icon_button("close", remove, "Remove this feature type"))
        if index == count - 1:
            add = icon_button("add", lambda: None, "Add a feature type")
            add.clicked.connect(lambda: self.new_feature.popup(below(add)))
            head.addWidget(add)

    def _features(self) -> list[dict[str, Any]]:
        return [feature.model_dump(mode="json") for feature in self._workspace.settings.features]

    def _add_feature(self, feature: dict[str, Any]) -> None:
        old = self._features()
        self._set("features", [*old, feature | {"whiten": old[0]["whiten"]}])

    def _remove_feature(self, index: int) -> None:
        self._set("features", [each for at, each in enumerate(self._features()) if at != index])

    def _set(self, key: str, value: Any, continues: bool = False) -> None:
        try:
            self._workspace.set(key, value, continues=continues)
        except InputError as error:
            self.refresh()
            self.problem.setText(str(error))
            self.problem.show()

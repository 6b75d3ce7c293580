"""The plan of a sweep. Each value is set with the same control that the settings' form has."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QLayout, QMenu

from classifire.views.kit.controls import (
    Elided,
    below,
    button,
    column,
    icon_button,
    label,
    menu_text,
    row,
    tip,
)
from classifire.views.kit.panes import Lazy, Page
from classifire.views.settings.fields import Field, field_title
from classifire.workspace.project.form import Control, Setting, sections
from classifire.workspace.session import Session
from classifire.workspace.training.sweep_plan import is_number
from llmm_core.errors import InputError

_COLUMNS = 3
#: In lines of text. A longer plan scrolls.
_HIGHEST = 11


class SweepEditor(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._workspace, self._plan, self._page = session.workspace, session.sweeps.plan, Page()
        #: By key, one for each value.
        self.fields: dict[str, list[Field]] = {}
        self.problem, self.menu = label(role="error", wrap=True), QMenu(self)
        #: The owner gives it its place.
        self.add = button("Vary a setting…", self._pop_up, "Or right-click a setting in the form.")
        self.menu.aboutToShow.connect(self._list_settings)
        self.setLayout(column(self._page, self.problem, spacing=2))
        self._plan.changed.connect(self.invalidate)

    def refresh(self) -> None:
        self.problem.hide()
        values, settings = self._plan.values, self._plan.settings
        wanted = {
            key: [_holding(settings[key], each) for each in own] for key, own in values.items()
        }
        if wanted != {key: [each.setting for each in own] for key, own in self.fields.items()}:
            self.fields = {key: list(map(Field, own)) for key, own in wanted.items()}
            self._page.hold(
                column(*(self._block(settings[key]) for key in values), None, spacing=4)
            )
        for key, own in values.items():
            for field, value in zip(self.fields[key], own, strict=True):
                field.show_value(value)
        held = self._page.widget()
        height = held.sizeHint().height() + 2 if held else 0
        self._page.setFixedHeight(min(height, _HIGHEST * self.fontMetrics().height()))

    def _block(self, setting: Setting) -> QLayout:
        key, plan, grid = setting.key, self._plan, QGridLayout()
        grid.setVerticalSpacing(2)
        for at, field in enumerate(self.fields[key]):
            field.edited.connect(partial(self._set, key, at))
            remove = icon_button("close", partial(plan.remove_value, key, at), "Remove this value")
            grid.addLayout(row((field, 1), remove, spacing=0), *divmod(at, _COLUMNS))
        for across in range(_COLUMNS):
            grid.setColumnStretch(across, 1)
        name = Elided(field_title(setting), "strong")
        name.setToolTip(tip(setting.help))
        add = button("Add a value", partial(plan.add_value, key), role="link")
        remove_all = button("Do not vary", partial(plan.remove, key), role="link")
        return column(row((name, 1), add, remove_all), grid, spacing=0)

    def _set(self, key: str, at: int, value: Any, _continues: bool) -> None:
        try:
            self._plan.set_value(key, at, value)
        except InputError as error:
            self.refresh()
            self.problem.setText(str(error))
            self.problem.show()

    def _pop_up(self) -> None:
        self.menu.popup(below(self.add))

    def _list_settings(self) -> None:
        self.menu.clear()
        for section in sections(self._workspace.settings):
            entries = self.menu.addMenu(menu_text(section.title))
            for setting in section.settings:
                entries.addAction(menu_text(setting.title), partial(self._plan.vary, setting.key))


def _holding(setting: Setting, value: Any) -> Setting:
    """As in the form, a slider gives way to a text field when several numbers are typed."""
    slides = setting.control is not Control.SLIDER or is_number(value)
    return replace(setting, value=value, control=setting.control if slides else Control.TEXT)

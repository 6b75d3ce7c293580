"""The settings that the next sweep varies, and their values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

from PySide6.QtCore import QObject, Signal

from classifire.workspace.project.form import Control, Setting
from classifire.workspace.project.setting_words import named_settings
from classifire.workspace.project.workspace import Workspace
from llmm_core.classifier.overrides import changed
from llmm_core.errors import InputError

Variations: TypeAlias = Mapping[str, Sequence[Any]]

_FIRST_VALUES = 3
_USUAL_KEY = "model.densities"


class SweepPlan(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        #: None until the user has changed it, so that it follows the settings.
        self._chosen: Variations | None = None
        workspace.opened.connect(lambda: self._set(None))
        workspace.settings_changed.connect(self.changed)

    @property
    def settings(self) -> dict[str, Setting]:
        """All that could be varied."""
        return named_settings(self._workspace.settings)

    @property
    def values(self) -> Variations:
        """By key, for the settings that apply now."""
        settings = self.settings
        if self._chosen is None:
            return {key: self._first_values(key) for key in settings.keys() & {_USUAL_KEY}}
        return {key: values for key, values in self._chosen.items() if key in settings}

    @property
    def count(self) -> int:
        """Of the combinations."""
        sizes = [len({*map(repr, values)}) for values in self.values.values()]
        return math.prod(sizes) if sizes else 0

    def vary(self, key: str, alone: bool = False) -> None:
        """Add a setting with values around its own. `alone`, it replaces the offered one."""
        others = {} if alone and self._chosen is None else self.values
        self._set({**others, key: others.get(key) or self._first_values(key)})

    def add_value(self, key: str) -> None:
        values = self.values[key]
        self.set_values(key, [*values, next(self._untried(key, values), values[-1])])

    def set_value(self, key: str, at: int, value: Any) -> None:
        """Raises `InputError` for a value that the setting cannot have."""
        changed(self._workspace.settings, {key: value})
        value = tuple(value) if isinstance(value, list) else value
        self.set_values(key, [value if n == at else old for n, old in enumerate(self.values[key])])

    def remove_value(self, key: str, at: int) -> None:
        """With its last value the setting goes."""
        self.set_values(key, [old for n, old in enumerate(self.values[key]) if n != at])

    def remove(self, key: str) -> None:
        self.set_values(key, [])

    def set_values(self, key: str, values: Sequence[Any]) -> None:
        self._set({name: own for name, own in {**self.values, key: values}.items() if own})

    def _set(self, values: Variations | None) -> None:
        self._chosen = values
        self.changed.emit()

    def _first_values(self, key: str) -> list[Any]:
        values = [self.settings[key].value]
        values += islice(self._untried(key, values[:]), _FIRST_VALUES - 1)
        # Where none can be guessed, a second control is there to be filled in.
        values *= 2 if len(values) == 1 else 1
        return sorted(values) if all(map(is_number, values)) else values

    def _untried(self, key: str, tried: Sequence[Any]) -> Iterator[Any]:
        offered = list(tried)
        for value in _neighbours(self.settings[key], tried):
            try:
                changed(self._workspace.settings, {key: value})
            except InputError:
                continue
            if value not in offered:
                offered.append(value)
                yield value


def _neighbours(setting: Setting, tried: Sequence[Any]) -> Sequence[Any]:
    """Values that are worth a try beside those `tried`, the likeliest first."""
    if setting.control is Control.SWITCH:
        return False, True
    numbers = list(filter(is_number, tried))
    if setting.control is Control.CHOICE or not numbers:
        return setting.choices
    low, high = min(numbers), max(numbers)
    whole = all(isinstance(each, int) for each in numbers) and setting.whole
    if not high:
        return (1, 2) if whole else (0.01, 0.1)
    if whole:
        # A patch's side may have to be odd.
        return 2 * high, low // 2, 2 * high + 1, low // 2 + 1, 4 * high, low // 4
    return 2 * high, low / 2, 4 * high, low / 4


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)

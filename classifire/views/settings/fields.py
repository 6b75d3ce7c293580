"""The control for one setting."""

import math
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from classifire.views.kit.controls import Choice, Slider, row, tip
from classifire.workspace.project.form import SLIDER_RANGES, Control, Setting, choice_title
from llmm_core.settings_text import parse_value

_TICKS = 120
#: A scale that includes 0 is logarithmic from here.
_NEAR_ZERO = 1e-8


def field_title(setting: Setting) -> str:
    return setting.title + f" ({setting.unit})" * bool(setting.unit)


class Field(QWidget):
    #: The new value, and whether it continues a drag.
    edited = Signal(object, bool)

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setToolTip(tip(setting.help))
        self.setting = setting
        parts: list[Any] = []
        if setting.control is Control.SWITCH:
            self.switch = QCheckBox()
            self.switch.setAccessibleName(setting.title)
            self.switch.clicked.connect(lambda on: self.edited.emit(on, False))
            parts = [self.switch]
        elif setting.control is Control.CHOICE:
            self.choice = Choice(setting.help)
            self.choice.chosen.connect(lambda kind: self.edited.emit(kind, False))
            parts = [self.choice]
        else:
            self.text = QLineEdit(placeholderText="not set")
            self.text.setAccessibleName(setting.title)
            self.text.editingFinished.connect(self._typed)
            parts = [self.text]
        if setting.control is Control.SLIDER:
            low, high = SLIDER_RANGES[setting.key.rpartition(".")[2]]
            self._range = math.log(low or _NEAR_ZERO), math.log(high)
            self.slider = Slider(_TICKS, setting.title)
            self.slider.slid.connect(lambda tick, on: self.edited.emit(self._number(tick), on))
            self.text.setAlignment(Qt.AlignmentFlag.AlignRight)
            self.text.setFixedWidth(self.fontMetrics().horizontalAdvance("0.0001") + 14)
            parts = [(self.slider, 1), self.text]
        self.setLayout(row(*parts, spacing=6))
        self.setFocusProxy(self.slider if setting.control is Control.SLIDER else parts[0])
        self.show_value(setting.value)

    def show_value(self, value: Any) -> None:
        control = self.setting.control
        if control is Control.SWITCH:
            self.switch.setChecked(value)
        elif control is Control.CHOICE:
            self.choice.offer({kind: choice_title(kind) for kind in self.setting.choices}, value)
        else:
            items = value if isinstance(value, tuple) else [] if value is None else [value]
            self.text.setText(
                ", ".join(f"{v:g}" if isinstance(v, float) else str(v) for v in items)
            )
            self.text.setCursorPosition(0)
        if control is Control.SLIDER and self._number(self.slider.value()) != value:
            low, high = self._range
            self.slider.show_value(_TICKS * (math.log(max(value, _NEAR_ZERO)) - low) / (high - low))

    def _number(self, tick: int) -> float:
        low, high = self._range
        number = math.exp(low + (high - low) * tick / _TICKS)
        if number <= _NEAR_ZERO * 1.001:
            return 0
        rounded = float(f"{number:.{1 if number < 1 else 2}g}")
        return round(rounded) if self.setting.whole else rounded

    def _typed(self) -> None:
        if self.text.isModified():
            self.text.setModified(False)
            typed = self.text.text().strip()
            is_text = isinstance(self.setting.value, str)
            self.edited.emit(typed if is_text else parse_value(typed or "none"), False)

"""Colours, type sizes and icons, in light and dark."""

from enum import StrEnum
from functools import lru_cache
from string import Template

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QApplication

from classifire.resource_folder import RESOURCES

#: Each name's colour in light and in dark.
_COLOURS = {
    "window": ("#f6f7f9", "#17191e"),
    "panel": ("#ffffff", "#1e2128"),
    "raised": ("#ffffff", "#3a404c"),
    "stage": ("#eceef2", "#101216"),
    "hover": ("#eef0f3", "#292d36"),
    "line": ("#dcdfe5", "#323742"),
    "text": ("#1b1f27", "#e8eaed"),
    "muted": ("#5f6774", "#9ba3b0"),
    "faint": ("#a6adb8", "#636b78"),
    "accent": ("#d9480f", "#e8590c"),
    "glow": ("#e8590c", "#f76707"),
    "tint": ("#fdece2", "#3f2b21"),
    "warning": ("#fff3cd", "#453a17"),
    "alarm": ("#fde3e3", "#4b2325"),
    "bad": ("#c92a2a", "#ff8787"),
    "for": ("#e66101", "#f77f2a"),
    "against": ("#0571b0", "#4aa3df"),
    "train": ("#7b8494", "#9ba3b0"),
    "validation": ("#0571b0", "#4aa3df"),
    "test": ("#e66101", "#f77f2a"),
    "criterion": ("#009e73", "#2fc79a"),
}
_SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b61ff", "#8a919e")
_ROLES = {
    "Window": "window",
    "Base": "panel",
    "AlternateBase": "window",
    "Button": "panel",
    "WindowText": "text",
    "Text": "text",
    "ButtonText": "text",
    "PlaceholderText": "muted",
    "Highlight": "accent",
    "Mid": "line",
}


class Theme(StrEnum):
    SYSTEM = "System"
    LIGHT = "Light"
    DARK = "Dark"

    @property
    def dark(self) -> bool:
        if self is Theme.SYSTEM:
            return QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return self is Theme.DARK


def apply(dark: bool, zoom: float = 1) -> None:
    """Dress the whole application. `zoom` enlarges the type."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.property("points") is None:
        application.setStyle("Fusion")
        application.setProperty("points", application.font().pointSizeF())
    colours = {name: pair[dark] for name, pair in _COLOURS.items()}
    palette = QPalette(QColor(colours["panel"]), QColor(colours["window"]))
    for role, name in _ROLES.items():
        palette.setColor(getattr(QPalette.ColorRole, role), QColor(colours[name]))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    application.setPalette(palette)
    points = application.property("points") * zoom
    sizes = {"small": points * 0.88, "large": points * 1.4, "huge": points * 1.9}
    sheet = Template((RESOURCES / "style.qss").read_text("utf-8"))
    text = sheet.substitute(colours | sizes, icons=(RESOURCES / "icons").as_posix())
    application.setStyleSheet(f"* {{ font-size: {points}pt; }}\n{text}")


def is_dark() -> bool:
    return QApplication.palette().window().color().lightness() < 128


def colour(name: str, alpha: float = 1) -> QColor:
    return faded(QColor(_COLOURS[name][is_dark()]), alpha)


def faded(full: QColor, alpha: float) -> QColor:
    return QColor(full.red(), full.green(), full.blue(), round(255 * alpha))


def series_colour(index: int) -> QColor:
    return QColor(_SERIES[index % len(_SERIES)])


def scaled_font(font: QFont, factor: float = 1, *, bold: bool = False) -> QFont:
    scaled = QFont(font)
    scaled.setPointSizeF(font.pointSizeF() * factor)
    scaled.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return scaled


@lru_cache(32)
def icon(name: str) -> QIcon:
    """In a grey that suits both themes, and fainter when disabled."""
    faint = QIcon(str(RESOURCES / "icons" / f"{name}.svg")).pixmap(QSize(72, 72), 1)
    drawn = QIcon(faint.copy())
    with QPainter(faint) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.fillRect(faint.rect(), QColor(0, 0, 0, 80))
    drawn.addPixmap(faint, QIcon.Mode.Disabled)
    return drawn

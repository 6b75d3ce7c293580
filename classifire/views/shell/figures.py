"""Exporting and copying the tab in view as a figure, at the size that the user chose."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QLabel, QMenu, QWidget

from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.kit.posing import FigureSize
from classifire.views.kit.staging import CURVES, figure_of
from classifire.views.viewer.over_curves import OverCurves
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab

_SIZES = {
    FigureSize(1920, 1080): "16:9",
    FigureSize(3840, 2160): "16:9",
    FigureSize(1600, 1200): "4:3",
    FigureSize(1400, 1400): "Square",
    FigureSize(1920): "Whole page",
}
_LEAST, _MOST = 160, 8000


def read_size(text: str) -> FigureSize | None:
    """Such as "1600 × 900", or a width alone."""
    found = re.fullmatch(r"\s*(\d{1,5})\s*(?:[x×*,: ]\s*(\d{1,5}))?\s*(?:px)?\s*", text, re.I)
    sides = [int(side) for side in found.groups() if side] if found else []
    return FigureSize(*sides) if sides and _LEAST <= min(sides) <= max(sides) <= _MOST else None


def _spelled(size: FigureSize) -> str:
    return f"{size.width} × {size.height}" if size.height else str(size.width)


class Figures:
    def __init__(self, session: Session, shown: Callable[[], QWidget], memory: QSettings) -> None:
        """`shown` gives the tab in view."""
        self._session, self._shown, self._memory = session, shown, memory
        self._commands = Commands(session)
        self.size = read_size(str(memory.value("figure", ""))) or next(iter(_SIZES))
        self._with_curves = False

    def list_options(self, menu: QMenu) -> None:
        menu.clear()
        group = QActionGroup(menu)
        for size, name in (_SIZES | {self.size: _SIZES.get(self.size, "Your own")}).items():
            action = menu.addAction(f"{name}\t{_spelled(size)}", partial(self._resize, size))
            action.setCheckable(True)
            action.setChecked(size == self.size)
            group.addAction(action)
        menu.addAction("Another size…", self._ask_size)
        menu.addSeparator()
        curves = menu.addAction("With the training curves")
        curves.setCheckable(True)
        curves.setChecked(self._with_curves)
        curves.toggled.connect(partial(setattr, self, "_with_curves"))

    def copy(self) -> None:
        from classifire.views.export import figure_image

        focused = QApplication.focusWidget()
        # A message that the user has marked cannot claim the key, as a field does.
        if isinstance(focused, QLabel) and focused.hasSelectedText():
            QApplication.clipboard().setText(focused.selectedText())
            return
        image = figure_image(*self._pose())
        QApplication.clipboard().setImage(image)
        self._session.workspace.tell(f"Copied the figure, {image.width()} × {image.height()}.")

    def save_png(self) -> None:
        from classifire.views.export import figure_image, png_bytes

        if path := self._commands.target("Export the figure", ".png", "Pictures"):
            self._commands.export_bytes(path, partial(png_bytes, figure_image(*self._pose())))

    def save_svg(self) -> None:
        from classifire.views.export import figure_svg

        if path := self._commands.target("Export the figure", ".svg", "Pictures"):
            self._commands.export_bytes(path, partial(bytes, figure_svg(*self._pose())))

    def save_replay(self) -> None:
        """Of the view over the curves in this tab or, if it has none, of the image."""
        from classifire.views.export import Recorder

        session, tab = self._session, self._shown()
        inner = (each for each in tab.findChildren(OverCurves) if each.isVisible())
        view = next(inner, None)
        replay = view.replay if view else session.training
        if not replay.history or replay.running:
            session.workspace.complain(
                "Train first. A replay shows the last training that has finished."
            )
        elif path := self._commands.target("Export the replay", ".gif", "Animations"):
            if view is None:
                session.navigation.show(Tab.IMAGE)
                if session.viewer.mode is Mode.POINTS and session.viewer.can_show(Mode.ALIGNMENT):
                    session.viewer.set_mode(Mode.ALIGNMENT)
            Recorder(session, replay, figure_of(self._shown()), self.size, path).record()

    def _pose(self) -> tuple[QWidget, FigureSize, list[str]]:
        return figure_of(self._shown()), self.size, [CURVES] * self._with_curves

    def _resize(self, size: FigureSize) -> None:
        self.size = size
        self._memory.setValue("figure", _spelled(size))

    def _ask_size(self) -> None:
        what = "Width × height, in pixels"
        text = dialogs.ask_text(self._shown(), "The size of figures", what, _spelled(self.size))
        if size := read_size(text or ""):
            self._resize(size)
        elif text is not None:
            self._session.workspace.complain(
                f"Write a size such as 1600 × 900, with sides from {_LEAST} to {_MOST:,} pixels."
            )

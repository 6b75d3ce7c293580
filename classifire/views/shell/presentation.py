"""The picture on the whole screen, with only those controls that are wanted."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QMainWindow, QToolBar

from classifire.views.kit.squeezing import Squeezer
from classifire.views.kit.staging import CURVES, cued, unwanted
from classifire.views.teaching.lesson_card import LessonCard
from classifire.workspace.session import Session

_TYPE_ZOOM = 1.45
_CURVES_SHARE = 0.3
_LOOK_MILLISECONDS = 150
#: The tools come when the pointer is this near the top, and go below this share of the height.
_TOP_EDGE, _TOOLS_REACH = 3, 0.4
_HINT = "Press Page Down to go on, Ctrl+T to show the controls, and Esc to leave."


class Presentation(QObject):
    #: It began or ended.
    changed = Signal()
    #: Whether Page Down and Page Up apply may have changed.
    steering_changed = Signal()

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        lesson: LessonCard,
        move_by: Callable[[int], object],
    ) -> None:
        """`move_by` goes to another image of the list."""
        super().__init__(window)
        self._window, self._session, self._lesson, self._move_by = window, session, lesson, move_by
        self.active = self.pinned = False
        self._pointed = self._hinted = self._trained = False
        self._state = window.windowState()
        self._squeezer = Squeezer()
        # Unlike a filter on all of the application's events, looking now and then costs nothing.
        self._timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        self._timer.timeout.connect(self._follow_pointer)
        session.training.began.connect(lambda: setattr(self, "_trained", self.active))
        for signal in (self.changed, lesson.changed):
            signal.connect(self.steering_changed)
        for signal in (
            *(session.navigation.changed, session.viewer.patch_changed, lesson.changed),
            *(session.training.changed, session.workspace.jobs.changed),
        ):
            # Queued, so that the views which these signals build are there.
            signal.connect(self._arrange, Qt.ConnectionType.QueuedConnection)

    @property
    def zoom(self) -> float:
        """Of the type."""
        return _TYPE_ZOOM if self.active else 1

    @property
    def steerable(self) -> bool:
        return self.active or self._lesson.playing

    def toggle(self) -> None:
        window, self.active = self._window, not self.active
        if self.active:
            self._pointed, self._trained = False, self._session.training.step is not None
            self._state = window.windowState()
            self._arrange()
            self._timer.start()
            self._give_hint()
        else:
            self._timer.stop()
            self._squeezer.give({})
            for part in (*window.findChildren(QToolBar), window.statusBar()):
                part.show()
        window.menuBar().setVisible(not self.active)
        self.changed.emit()
        full = self._state | Qt.WindowState.WindowFullScreen
        window.setWindowState(full if self.active else self._state)

    def pin(self) -> None:
        """Keep all controls in view, or fold them away again."""
        self.pinned = not self.pinned
        self._arrange()

    def go(self, by: int) -> None:
        """A clicker's keys: through the lesson, or else the training, or else the images."""
        training = self._session.training
        if self._lesson.playing:
            self._lesson.go(by)
        elif training.replayed or (training.running and by < 0):
            training.nudge(by)
        elif training.running:
            training.one_step()
        else:
            self._move_by(by)

    def _give_hint(self) -> None:
        if not (self._hinted or self._lesson.playing):
            self._hinted = True
            self._session.workspace.tell(_HINT)

    def _follow_pointer(self) -> None:
        window = self._window
        at = window.mapFromGlobal(QCursor.pos())
        reach = _TOOLS_REACH * window.height() if self._pointed else _TOP_EDGE
        if not (QApplication.activePopupWidget() or QApplication.mouseButtons()):
            self._pointed = window.underMouse() and 0 <= at.y() <= reach
        self._arrange()

    def _arrange(self) -> None:
        if not self.active:
            return
        session, lesson, window = self._session, self._lesson, self._window
        followed = self._trained or session.training.replayed is not None
        kept = lesson.kept if lesson.playing else (CURVES,) * followed
        heights = dict.fromkeys([] if self._pointed or self.pinned else unwanted(window, kept), 0)
        if not self.pinned:
            height = round(_CURVES_SHARE * window.height()) * (CURVES in kept)
            heights |= {widget: height for name, widget in cued(window) if name == CURVES}
        self._squeezer.give(heights)
        for toolbar in window.findChildren(QToolBar):
            toolbar.setVisible(self.pinned or self._pointed)
        waiting = session.workspace.jobs.busy and not session.training.step
        window.statusBar().setVisible(waiting or session.documents.jobs.busy)

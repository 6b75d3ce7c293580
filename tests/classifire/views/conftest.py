"""A real window, driven as a user drives it. Only the file dialogs are answered beforehand."""

import gc
import logging
import shutil

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from classifire.views.kit import dialogs
from classifire.views.shell.window import Window
from classifire.workspace.documents import opening
from llmm_core.classifier.overrides import changed
from llmm_core.registry import preset

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch = qtbot, monkeypatch
        self.window = Window()
        self.window.resize(1280, 720)
        self.window.show()
        self.session = self.window.session
        self.workspace, self.viewer = self.session.workspace, self.session.viewer
        self.training, self.stage = self.session.training, self.window.image_tab.stage
        self.canvas = self.stage.panes[0].canvas

    def wait(self):
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: self.session.idle, timeout=180_000)
        QApplication.processEvents()

    def do(self, name, answer=None):
        """Choose a menu entry, and give `answer` to the dialog that it opens."""
        self.answer(answer)
        texts = {each.text().replace("&", "").rstrip("…"): each for each in self.window.actions()}
        # Undo and Redo go on to say what they would do.
        action = texts.get(name) or next(texts[t] for t in texts if t.split()[0] == name)
        assert action.isEnabled(), name
        action.trigger()
        self.wait()

    def answer(self, value):
        for name in ("ask_folder", "ask_file", "ask_images", "ask_target", "ask_text", "confirm"):
            self._monkeypatch.setattr(dialogs, name, lambda *_: value)

    def pick(self, menu, *texts):
        for text in texts:
            action = next(each for each in menu.actions() if each.text() == text)
            menu = action.menu()
        action.trigger()
        self.wait()

    def choose(self, choice, value):
        choice.setCurrentIndex(list(choice._options).index(value))
        choice.activated.emit(choice.currentIndex())
        self.wait()

    def click(self, widget, point=None):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=point.toPoint() if point else widget.rect().center())
        self.wait()

    def click_button(self, parent, text):
        buttons = parent.findChildren(QPushButton)
        self.click(next(each for each in buttons if each.text() == text and each.isVisible()))

    def press(self, key):
        QTest.keyClick(self.window.focusWidget() or self.window, key)
        self.wait()

    def drag(self, widget, *points):
        QTest.mousePress(widget, LEFT, pos=points[0].toPoint())
        for point in points[1:]:
            QTest.mouseMove(widget, point.toPoint())
        QTest.mouseRelease(widget, LEFT, pos=points[-1].toPoint())
        self.wait()

    def type(self, key, text):
        field = self.window.form.fields[key].text
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def drop(self, *paths, at=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        event = QDropEvent(
            at or QPointF(640, 300), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier
        )
        self.window.dropEvent(event)
        assert event.dropAction() == Qt.DropAction.CopyAction
        self.wait()

    def open(self, path, settings):
        self.drop(path)
        self.workspace.update(settings=settings)
        self.wait()

    def patch_point(self, row):
        x, y = self.canvas.panel.places[row, :2].tolist()
        return self.canvas.to_screen().map(QPointF(x + 0.5, y + 0.5))

    @property
    def listed(self):
        groups = self.window.images.grid.groups
        return {name: [tile.source for tile in tiles] for name, tiles in groups.items()}

    @property
    def detection(self):
        return self.session.tasks.of(preset("detector"))

    @property
    def boxes(self):
        return self.stage.tool_view(self.detection.tool)

    @property
    def panel(self):
        return self.viewer.scene.panels[-1]

    @property
    def notice(self):
        return self.window.notices.notice.text if self.window.notices.notice else ""


@pytest.fixture(scope="session")
def baseline():
    """The thesis's baseline, cut down for `shapes`."""
    smaller = {"image.size": 64, "count": 60, "sizes": [9], "dimensions": 12, "steps": 25}
    return changed(preset("thesis-baseline"), smaller)


@pytest.fixture
def user(qtbot, monkeypatch, caplog, tmp_path, shapes, baseline):
    """With `shapes` as the example. An unexpected fault on any thread fails the test."""

    def example_folder():
        yield from ()
        return shapes

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(opening, "example_folder", example_folder)
    monkeypatch.setattr(opening, "example_settings", lambda: baseline)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    gc.disable()
    driver = User(qtbot, monkeypatch)
    yield driver
    driver.answer(True)
    driver.window.close()
    driver.wait()
    driver.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()
    assert not [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR]


@pytest.fixture
def photos(shapes, tmp_path):
    """A copy of the training images of `shapes`, to change at will."""
    return shutil.copytree(shapes / "train", tmp_path / "work" / "photos")


@pytest.fixture
def trained(user, photos, quick):
    """The user, after training on `photos`."""
    user.open(photos, quick)
    user.do("Train")
    return user


@pytest.fixture
def example(user):
    """The user, after training on the example."""
    user.do("Synthetic example")
    user.do("Train")
    return user

"""The presentation, steered by a clicker."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from classifire.views.shell import presentation


@pytest.fixture
def talk(user, monkeypatch):
    """On a screen that is no larger than the window."""
    monkeypatch.setattr(user.window, "setWindowState", lambda _: None)
    user.do("Synthetic example")
    user.window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    return user


def can_be_seen(widget):
    return not widget.visibleRegion().isEmpty()


@pytest.mark.parametrize("compare", [False, True])
def test_the_picture_fills_the_screen_and_all_comes_back(talk, compare):
    talk.do("Train")
    talk.viewer.set_comparing(compare)
    talk.wait()
    window, before = talk.window, talk.stage.size()
    talk.press(Qt.Key.Key_F11)
    assert "Page Down" in talk.notice
    window.notices.dismiss()
    talk.wait()
    assert window.size().toTuple() == (1280, 720)
    assert talk.canvas.frame().height() > (450 if compare else 640)
    assert not any(map(can_be_seen, window.findChildren(QAbstractButton)))
    assert can_be_seen(talk.stage.legend)
    talk.press(Qt.Key.Key_Escape)
    talk.wait()
    assert talk.stage.size() == before
    assert all(map(can_be_seen, (window.tabs, window.toolbar.train, window.images, window.form)))


def test_a_patch_is_shown_close_up_while_it_is_chosen(talk):
    width = talk.window.patch.width()
    talk.do("Presentation")
    assert not can_be_seen(talk.window.patch)
    talk.click(talk.canvas, talk.patch_point(3))
    talk.wait()
    assert can_be_seen(talk.window.patch.stages) and not can_be_seen(talk.window.form)
    assert talk.window.patch.width() > 400
    talk.viewer.select(0, None)
    talk.wait()
    assert not can_be_seen(talk.window.patch)
    talk.do("Presentation")
    assert talk.window.patch.width() == width


def test_a_clicker_goes_through_images_then_a_training_then_its_replay(talk):
    first = talk.viewer.file
    talk.do("Presentation")
    talk.press(Qt.Key.Key_PageDown)
    assert talk.viewer.file != first
    talk.press(Qt.Key.Key_PageUp)
    assert talk.viewer.file == first
    talk.press(Qt.Key.Key_F7)
    numbers = [talk.training.step.number]
    for key in ("PageDown", "PageDown", "PageUp", "PageUp", "PageUp", *["PageDown"] * 3):
        talk.press(getattr(Qt.Key, f"Key_{key}"))
        numbers.append(talk.training.step.number)
    assert numbers == [0, 1, 2, 1, 0, 0, 1, 2, 3] and talk.viewer.file == first
    assert can_be_seen(talk.window.image_tab.curves.plot.viewport())


def test_page_down_stays_with_the_lists_outside_a_presentation(talk):
    assert not next(a for a in talk.window.actions() if a.text() == "Go on").isEnabled()


def test_the_controls_come_for_a_key_or_for_the_pointer_at_the_top(talk, monkeypatch):
    window = talk.window
    controls = window.tabs, window.toolbar.train, talk.stage.modes
    talk.do("Presentation")
    for wanted in (True, False):
        talk.do("Show or hide its controls")
        assert [can_be_seen(each) for each in controls] == [wanted] * 3
    monkeypatch.setattr(window, "underMouse", lambda: True)
    for y, wanted in ((0, True), (120, True), (500, False), (120, False)):
        QCursor.setPos(window.mapToGlobal(QPoint(400, y)))
        QTest.qWait(2 * presentation._LOOK_MILLISECONDS)
        talk.wait()
        assert [can_be_seen(each) for each in controls] == [wanted] * 3

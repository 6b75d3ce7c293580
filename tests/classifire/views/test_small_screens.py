"""The window fits the screen, and loses no control there."""

import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QScrollArea, QToolButton

from classifire.views.shell.window import Window
from llmm_core.classifier.overrides import changed

#: 1920×1080 at 200 %, less a title bar.
SMALLEST = QSize(952, 496)


def assert_whole(window):
    assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
    assert not window.toolbar.findChild(QToolButton, "qt_toolbar_ext_button").isVisible()
    for control in (*window.findChildren(QAbstractButton), *window.findChildren(QComboBox)):
        if control.isVisible():
            left = control.mapTo(window, control.rect().topLeft()).x()
            assert 0 <= left <= window.width() - control.width()
    for page in window.findChildren(QScrollArea):
        if page.isVisible():
            assert page.widget().width() <= page.viewport().width()


@pytest.mark.parametrize("size", [SMALLEST, QSize(1016, 724), QSize(1272, 676)], ids=str)
@pytest.mark.parametrize("finds", [False, True])
def test_every_tab_is_whole(user, shapes, scenes, quick, quick_detector, size, finds):
    user.window.resize(size)
    user.open(*((scenes / "train.csv", quick_detector) if finds else (shapes, quick)))
    user.do("Train")
    for name in (
        "Points",
        "Alignment",
        "Evidence",
        "Boxes",
        "Densities",
        "Results",
        "Runs",
        "Check",
        "Sort",
    ):
        user.do(name)
        assert_whole(user.window)
    user.do("Mathematics")
    for topic in user.window.view("Mathematics").topics.buttons.values():
        user.click(topic)
        assert_whole(user.window)
    user.do("Classify images", sorted((shapes / "test" / "rings").iterdir()))
    assert_whole(user.window)
    assert user.window.size() == size


def test_the_toolbar_is_whole_with_its_offer_and_during_a_training(user, photos, quick):
    (photos / "stripes").rename(photos / "background")
    user.window.resize(SMALLEST)
    user.open(photos, changed(quick, {"steps": 3}))
    user.do("One step")
    assert user.window.toolbar.offer.isVisible()
    assert_whole(user.window)


@pytest.mark.parametrize("remembered", [None, QSize(950, 1000), QSize(3000, 1800)], ids=str)
def test_it_opens_within_the_screen(user, qtbot, remembered):
    if remembered:
        user.window.resize(remembered)
        user.window.centralWidget().setSizes([remembered.width() // 3] * 3)
        user.window.close()
    window = Window()
    qtbot.addWidget(window)
    window.show()
    QApplication.processEvents()
    screen = window.screen().availableGeometry()
    assert screen.contains(window.geometry().adjusted(0, -20, 0, 0))
    assert window.centralWidget().sizes()[1] > window.width() / 2


def test_a_layout_that_fits_is_remembered(user, qtbot):
    user.window.setGeometry(4, 60, 792, 500)
    user.window.centralWidget().setSizes([0, 500, 295])
    user.wait()
    user.window.close()
    window = Window()
    qtbot.addWidget(window)
    window.show()
    QApplication.processEvents()
    assert window.size() == user.window.size()
    assert window.centralWidget().sizes() == user.window.centralWidget().sizes()


def test_an_unsorted_folder_fits_with_all_its_offers(user, shapes, quick):
    user.window.resize(SMALLEST)
    user.open(shapes / "train" / "rings", quick)
    assert user.window.tab == "Sort"
    assert_whole(user.window)

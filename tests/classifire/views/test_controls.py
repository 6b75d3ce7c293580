"""The small controls."""

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QWidget

from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.confusion import ConfusionMatrix
from classifire.views.kit.controls import column
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.panes import Page
from classifire.views.shell.notice_bar import NoticeBar
from classifire.workspace.project.workspace import Notice


@pytest.mark.parametrize("height", [50, 500])
def test_a_page_is_as_wide_whether_it_scrolls_or_not(qtbot, height):
    """Otherwise contents whose height follows their width resize each other until Qt crashes."""
    qtbot.addWidget(page := Page())
    page.hold(column(contents := QWidget()))
    page.resize(200, 200)
    page.show()
    width = contents.width()
    contents.setFixedHeight(height)
    for _ in range(3):
        QApplication.processEvents()
    assert contents.width() == width and page.verticalScrollBar().isEnabled() == (height > 200)


@pytest.mark.parametrize("title", ["", "Speaks", "Densities of " + "a long name " * 9])
@pytest.mark.parametrize("name", ["cat", "a long name " * 9])
def test_every_key_of_a_legend_is_in_view(qtbot, title, name):
    qtbot.addWidget(legend := LegendBar())
    legend.resize(420, 24)
    legend.present(title, [Key(QColor(), text, "(9 %)") for text in (name, name, "1", "2")])
    boxes = [box for box, _ in legend.boxes()]
    assert boxes[-1].right() <= 420.01 and min(box.width() for box in boxes) > 34


def test_a_long_path_in_a_notice_does_not_widen_the_window(qtbot):
    qtbot.addWidget(bar := NoticeBar())
    bar.present(Notice("Wrote " + "a_long_folder_name" * 20))
    assert bar.minimumSizeHint().width() < 200


def test_names_that_differ_at_their_ends_are_told_apart(qtbot):
    pictures = []
    for ending in ("early", "late"):
        qtbot.addWidget(bars := Bars([Bar("tomato_leaf_with_blight_" + ending, 1, "", QColor())]))
        bars.resize(180, 24)
        pictures.append(bars.grab().toImage())
    assert pictures[0] != pictures[1]


def test_a_matrix_too_fine_for_names_keeps_no_room_for_them(qtbot):
    qtbot.addWidget(matrix := ConfusionMatrix(np.eye(90, dtype=int), ["a long name"] * 90))
    matrix.resize(450, 450)
    assert matrix.cell(0, 0).getRect() == (0, 0, 5, 5)

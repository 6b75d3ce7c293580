"""The small controls."""

import pytest
from PySide6.QtWidgets import QApplication, QWidget

from classifire.views.controls import column
from classifire.views.panes import Page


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

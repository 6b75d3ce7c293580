"""The manual, the keys and the glossary, in the window."""

import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtTest import QTest

from classifire.resource_folder import MANUAL


@pytest.fixture
def manual(user):
    user.do("Manual")
    return user.window.help.manual


def test_every_link_and_picture_of_every_page_is_there(manual):
    assert manual.pages.keys() == {path.name for path in MANUAL.glob("*.md")} | {"keys.md"}
    pages = {name: page.html() for name, page in manual.pages.items()}
    for name, html in pages.items():
        for page, anchor in re.findall(r'href="(?!https:|\.\./)([^"#]*)#?([^"]*)"', html):
            assert f'name="{anchor}' in pages[page or name], (name, page, anchor)
        for picture in re.findall(r'<img src="([^"]*)"', html):
            image = manual.reader.loadResource(0, picture)
            assert 0 < image.width() <= manual.reader.width(), (name, picture)


def test_no_picture_makes_its_page_scroll_sideways(manual, qtbot):
    manual.resize(1100, 600)
    for name in (name for name, page in manual.pages.items() if "![" in page.markdown):
        manual.open_at(name)
        qtbot.wait(1)
        assert manual.reader.horizontalScrollBar().maximum() == 0, name


def test_the_list_and_the_menu_are_ordered_by_what_people_come_to_do(user, manual):
    items = [manual.contents.item(at) for at in range(manual.contents.count())]
    headings = [item.text() for item in items if not item.flags()]
    assert headings[:3] == ["Get started", "Sort a pile of photos", "Classify images"]
    assert len(items) == len(headings) + len(manual.pages)
    jobs = ["Sorting photos", "Classifying images", "Finding defects", "Finding objects"]
    jobs += ["Teaching", "Exploring features"]
    for entries in (items, user.window.actions()):
        assert [each.text() for each in entries if each.text() in jobs] == jobs
    for title in jobs:
        user.do(title)
        assert manual.reader.toPlainText().startswith(title + "\n")
        assert manual.contents.currentItem().text() == title


def test_the_arrow_keys_pass_over_the_headings(manual):
    shown = [manual.reader.source().path()]
    for _ in range(len(manual.pages) - 1):
        QTest.keyClick(manual.contents, Qt.Key.Key_Down)
        shown.append(manual.reader.source().path())
    assert shown == list(manual.pages)


def test_links_lead_to_pages_and_back_and_only_a_web_link_leaves(manual, monkeypatch):
    opened, reader = [], manual.reader
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    for link in ("window.md#exports", "file:///etc/passwd", "../README.md", "https://example.org"):
        reader.anchorClicked.emit(QUrl(link))
    assert opened == [QUrl("https://example.org")]
    assert manual.contents.currentItem().text() == "The window"
    assert reader.verticalScrollBar().value() > 0
    manual.back.click()
    assert reader.source().path() == "start.md"


def test_a_search_lists_the_pages_and_marks_the_words(manual):
    QTest.keyClicks(manual.search, "Maximum Approx")
    titles = [manual.contents.item(at).text() for at in range(manual.contents.count())]
    assert "Glossary" in titles and len(titles) < len(manual.pages) / 2
    for _ in range(4):
        assert manual.reader.textCursor().selectedText().lower() == "maximum approx"
        QTest.keyClick(manual.search, Qt.Key.Key_Return)
    QTest.keyClicks(manual.search, "qqq")
    assert manual.found.text() == "No page has these words." and manual.isVisible()


def test_the_keys_are_those_of_the_menus_and_of_the_views(user):
    user.do("Keys")
    text = user.window.help.manual.reader.toPlainText()
    keys = [action.shortcut() for action in user.window.actions() if action.shortcuts()]
    spelled = [each.toString(QKeySequence.SequenceFormat.NativeText) for each in keys]
    assert len(set(spelled)) == len(spelled) > 25
    assert all(each in text for each in spelled) and "Show the plain photo" in text


def test_the_glossary_has_the_words_that_the_lessons_bring(user):
    user.do("Glossary")
    assert user.window.help.manual.contents.currentItem().text() == "Glossary"
    lines = set(user.window.help.manual.reader.toPlainText().splitlines())
    assert {"Patch", "Density", "Alignment", "GMD", "LLMM", "Log odds", "Overfitting"} <= lines

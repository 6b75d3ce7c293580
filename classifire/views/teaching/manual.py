"""The pages of docs/, to read and search with no network."""

import re
from collections.abc import Mapping
from itertools import chain, groupby
from typing import NamedTuple

from markdown_it import MarkdownIt
from PySide6.QtCore import QEvent, QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTextBrowser,
    QWidget,
)

from classifire.resource_folder import MANUAL
from classifire.views.kit.controls import button, column, label, row
from classifire.views.kit.theme import colour
from classifire.views.teaching.contents import chapters

_STYLE = """
p, li {{ line-height: 125%; }}
h2 {{ margin-top: 22px; }}
a {{ color: {accent}; }}
pre {{ background: {hover}; white-space: pre-wrap; }}
table {{ border-collapse: collapse; margin: 8px 0; }}
th, td {{ border-bottom: 1px solid {line}; padding: 5px 8px; }}
th {{ text-align: left; color: {muted}; }}
"""


class ManualPage(NamedTuple):
    #: That of its chapter.
    purpose: str
    title: str
    markdown: str

    def html(self) -> str:
        """Each heading has the anchor that GitHub gives it."""
        reader = MarkdownIt("commonmark", {"html": False}).enable("table")

        def anchored(heading: re.Match[str]) -> str:
            words = re.sub(r"<.*?>|&\w+;|[^\w\- ]", "", heading[2])
            return f'{heading[1]}<a name="{words.lower().replace(" ", "-")}">{heading[2]}</a></h'

        return re.sub(r"(<h\d>)(.*?)</h", anchored, reader.render(self.markdown))


def _pages(menu_keys: str) -> dict[str, ManualPage]:
    """The page of keys has no file. It gathers the section "Keys" of every other page."""
    first, *_ = contents = chapters()
    pages = {
        name: ManualPage(chapter.purpose, title, (MANUAL / name).read_text("utf-8"))
        for chapter in contents
        for name, title in chapter.titles.items()
    }
    keys = ["# Keys", menu_keys]
    for name, page in pages.items():
        if section := re.search(r"^## Keys\n(.*?)(?=^## |\Z)", page.markdown, re.M | re.S):
            keys += [f"## [{page.title}]({name})", section[1]]
    key_page = ManualPage(first.purpose, "Keys", "\n\n".join(keys))
    return {name: pages[name] for name in first.titles} | {"keys.md": key_page} | pages


class _Reader(QTextBrowser):
    """It follows links between its pages. Others go to the user's browser, on a click."""

    def __init__(self, pages: Mapping[str, ManualPage]) -> None:
        super().__init__(openLinks=False)
        self.setFrameShape(self.Shape.NoFrame)
        self.setAccessibleName("The page")
        self._pages = pages
        self.document().setDocumentMargin(20)
        self.anchorClicked.connect(self._follow)

    def loadResource(self, _kind: int, url: QUrl | str) -> object:
        name = QUrl(url).path()
        if name not in self._pages:
            return self._picture(name)
        inks = {ink: colour(ink).name() for ink in ("accent", "hover", "line", "muted")}
        self.document().setDefaultStyleSheet(_STYLE.format(**inks))
        return self._pages[name].html()

    def show_page(self, url: QUrl) -> None:
        self.setSource(url, self.document().ResourceType.HtmlResource)

    def renew(self) -> None:
        bar = self.verticalScrollBar()
        share = bar.value() / max(1, bar.maximum())
        self.reload()
        bar.setValue(round(share * bar.maximum()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        page = self._pages.get(self.source().path())
        if page and "![" in page.markdown and event.size().width() != event.oldSize().width():
            self.renew()

    def _picture(self, name: str) -> QImage:
        """No wider than the page, even inside a list."""
        image, sharpness, page = QImage(MANUAL / name), self.devicePixelRatioF(), self.document()
        room = self.viewport().width() - 3 * page.documentMargin() - page.indentWidth()
        width = round(min(image.width(), room) * sharpness)
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(sharpness)
        return image

    def _follow(self, url: QUrl) -> None:
        if url.scheme() == "https":
            QDesktopServices.openUrl(url)
        elif (target := self.source().resolved(url)).path() in self._pages:
            self.show_page(target)


class Manual(QDialog):
    def __init__(self, parent: QWidget, menu_keys: str) -> None:
        """`menu_keys` is Markdown, and begins the page of keys."""
        super().__init__(parent)
        self.setWindowTitle("ClassiFIRE Help")
        self.pages = _pages(menu_keys)
        #: The row of each page that is listed. The other rows are headings.
        self._rows: dict[str, int] = {}
        self.reader, self.contents = _Reader(self.pages), QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setAccessibleName("The pages")
        self.contents.setFixedWidth(14 * self.fontMetrics().height())
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setFixedWidth(self.contents.width())
        self.back, self.found = button("Back", self.reader.backward), label(role="caption")
        self.back.setAutoDefault(False)
        self.back.setEnabled(False)
        side = column(self.search, (self.contents, 1), row(self.back, self.found, None), margins=8)
        self.setLayout(row(side, (self.reader, 1), spacing=0))
        self.resize((parent.window().size() * 0.86).boundedTo(self.contents.size() * 9))
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._find_next)
        self.contents.currentRowChanged.connect(self._choose_row)
        self.reader.backwardAvailable.connect(self.back.setEnabled)
        self.reader.sourceChanged.connect(self._mark)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Back, self).activated.connect(self.reader.backward)
        self._list()

    def open_at(self, name: str) -> None:
        self.search.clear()
        self.show()
        self.raise_()
        self.reader.show_page(QUrl(name))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self.reader.renew()
        super().changeEvent(event)

    def _list(self) -> None:
        """The pages that hold the words which are searched for, under their chapters."""
        wanted = self.search.text().strip().lower()
        found = [
            name
            for name, page in self.pages.items()
            if wanted in " ".join(page.markdown.lower().split())
        ]
        self._rows = {}
        self.contents.clear()
        for purpose, names in groupby(found, lambda name: self.pages[name].purpose):
            self._add_heading(purpose)
            for name in names:
                self._rows[name] = self.contents.count()
                self.contents.addItem(self.pages[name].title)
        self.found.setText("" if found else "No page has these words.")
        self._mark(shown := self.reader.source())
        if wanted and found:
            self._choose(shown.path() if shown.path() in found else found[0])

    def _add_heading(self, text: str) -> None:
        item, font = QListWidgetItem(text, self.contents), self.contents.font()
        font.setBold(True)
        item.setFont(font)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        item.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
        item.setSizeHint(QSize(0, 2 * self.fontMetrics().height()))

    def _mark(self, shown: QUrl) -> None:
        self.contents.blockSignals(True)
        self.contents.setCurrentRow(self._rows.get(shown.path(), -1))
        self.contents.blockSignals(False)

    def _choose_row(self, at: int) -> None:
        if name := {row: name for name, row in self._rows.items()}.get(at):
            self._choose(name)

    def _choose(self, name: str) -> None:
        self.reader.show_page(QUrl(name))
        self.reader.moveCursor(self.reader.textCursor().MoveOperation.Start)
        self.reader.find(self.search.text().strip())

    def _find_next(self) -> None:
        if self._rows and not self.reader.find(self.search.text().strip()):
            later = (name for name, at in self._rows.items() if at > self.contents.currentRow())
            self._choose(next(chain(later, self._rows)))

"""The pages of docs/, to read and search with no network."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from markdown_it import MarkdownIt
from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from classifire.resource_folder import MANUAL
from classifire.views.kit.controls import button, column, label, row
from classifire.views.kit.theme import colour

#: These lead the list, and the others follow by their titles.
_FIRST = ("start.md", "window.md", "teaching.md", "glossary.md")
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
    title: str
    markdown: str

    @classmethod
    def of(cls, markdown: str) -> "ManualPage":
        return cls(markdown.partition("\n")[0].lstrip("# ").replace("`", ""), markdown)

    def html(self) -> str:
        """Each heading has the anchor that GitHub gives it."""
        reader = MarkdownIt("commonmark", {"html": False}).enable("table")

        def anchored(heading: re.Match[str]) -> str:
            words = re.sub(r"<.*?>|&\w+;|[^\w\- ]", "", heading[2])
            return f'{heading[1]}<a name="{words.lower().replace(" ", "-")}">{heading[2]}</a></h'

        return re.sub(r"(<h\d>)(.*?)</h", anchored, reader.render(self.markdown))


def _pages(menu_keys: str) -> dict[str, ManualPage]:
    """The page of keys has no file. It gathers the section "Keys" of every other page."""
    found = {path.name: ManualPage.of(path.read_text("utf-8")) for path in MANUAL.glob("*.md")}
    by_title = dict(sorted(found.items(), key=lambda item: item[1].title.lower()))
    pages = {name: found[name] for name in _FIRST} | by_title
    keys = ["# Keys", menu_keys]
    for name, page in pages.items():
        if section := re.search(r"^## Keys\n(.*?)(?=^## |\Z)", page.markdown, re.M | re.S):
            keys += [f"## [{page.title}]({name})", section[1]]
    return (
        {name: pages[name] for name in _FIRST}
        | {"keys.md": ManualPage.of("\n\n".join(keys))}
        | pages
    )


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
        """No wider than the page."""
        image, sharpness = QImage(MANUAL / name), self.devicePixelRatioF()
        room = self.viewport().width() - 3 * self.document().documentMargin()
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
        self.pages, self._listed = _pages(menu_keys), list[str]()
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
        self.contents.currentRowChanged.connect(self._choose)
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
        """The pages that hold the words which are searched for."""
        wanted = self.search.text().strip().lower()
        texts = {name: " ".join(page.markdown.lower().split()) for name, page in self.pages.items()}
        self._listed = [name for name, text in texts.items() if wanted in text]
        self.contents.clear()
        self.contents.addItems([self.pages[name].title for name in self._listed])
        self.found.setText("" if self._listed else "No page has these words.")
        self._mark(self.reader.source())
        if wanted and self._listed:
            self._choose(max(0, self.contents.currentRow()))

    def _mark(self, shown: QUrl) -> None:
        name = shown.path()
        self.contents.blockSignals(True)
        self.contents.setCurrentRow(self._listed.index(name) if name in self._listed else -1)
        self.contents.blockSignals(False)

    def _choose(self, at: int) -> None:
        if at >= 0:
            self.reader.show_page(QUrl(self._listed[at]))
            self.reader.moveCursor(self.reader.textCursor().MoveOperation.Start)
            self.reader.find(self.search.text().strip())

    def _find_next(self) -> None:
        if self._listed and not self.reader.find(self.search.text().strip()):
            self._choose((self.contents.currentRow() + 1) % len(self._listed))

"""What the tabs and panels are built on."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QLayout,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from classifire.views.kit.controls import Item, column, holding, label, row
from classifire.views.kit.theme import icon


class Page(QScrollArea):
    """Scrolls up and down whatever it is told to `hold`."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would change the width, and with it the height, without end.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda _least, most: bar.setEnabled(most > 0))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def hold(self, layout: QLayout) -> None:
        position = self.verticalScrollBar().value()
        # The control that asked for the change may be among the old ones.
        if old := self.takeWidget():
            old.setParent(self)
            old.hide()
            old.deleteLater()
        self.setWidget(holding(layout, "page"))
        self.verticalScrollBar().setValue(position)
        self.updateGeometry()

    def minimumSizeHint(self) -> QSize:
        """It does not scroll sideways, so it asks for the width of what it holds."""
        least = super().minimumSizeHint()
        if held := self.widget():
            bar = self.verticalScrollBar().sizeHint().width()
            least.setWidth(held.minimumSizeHint().width() + bar)
        return least


class Empty(QFrame):
    """What a pane with nothing in it says, and the buttons that lead on."""

    def __init__(
        self, title: str = "", text: str = "", *buttons: QWidget, margins: int = 40
    ) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._picture = QLabel(pixmap=icon("image").pixmap(56, 56))
        self.title, self.text = label(title, "title"), label(text, "muted", wrap=True)
        for part in (self._picture, self.title, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        lead = row(None, *buttons, None, margins=(0, 8, 0, 0))
        self.setLayout(
            column(None, self._picture, self.title, self.text, lead, None, margins=margins)
        )

    def say(self, title: str, text: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)


class Lazy(QFrame):
    """A view that is brought up to date only while it can be seen."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._stale = True

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and self._stale:
            self._stale = False
            self.refresh()
        return super().event(event)


class ScrollingTab(Lazy):
    """A page that scrolls or, while there is nothing to put on it, the reason why."""

    def __init__(self, *buttons: QWidget) -> None:
        """The `buttons` lead on from an empty tab."""
        super().__init__()
        self.page, self.empty = Page(), Empty("", "", *buttons)
        self._pages = stack(self.empty, self.page)
        self._layout = column((self._pages, 1), spacing=0)
        self.setLayout(self._layout)

    def excuse(self, title: str, text: str = "") -> None:
        self.empty.say(title, text)
        self._pages.setCurrentWidget(self.empty)

    def hold(self, *parts: Item) -> None:
        self.page.hold(column(*parts, margins=(16, 12, 14, 14), spacing=20))
        self._pages.setCurrentWidget(self.page)


def split(left: QWidget, right: QWidget, right_share: float) -> QSplitter:
    """Two panes side by side, whose border the user can move."""
    made = QSplitter(handleWidth=1, childrenCollapsible=False)
    made.addWidget(left)
    made.addWidget(right)
    share_out(made, right_share)
    return made


def share_out(splitter: QSplitter, right_share: float) -> None:
    splitter.setSizes([round(10_000 * (1 - right_share)), round(10_000 * right_share)])


def stack(*pages: QWidget) -> QStackedWidget:
    made = QStackedWidget()
    for page in pages:
        made.addWidget(page)
    return made

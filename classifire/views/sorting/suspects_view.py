"""Labelled images, the likeliest mistake first, each beside the evidence against its label."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.controls import (
    breakable,
    button,
    column,
    holding,
    label,
    row,
    rule,
    set_role,
)
from classifire.views.kit.painting import CENTRE, smooth, write
from classifire.views.kit.panes import Empty, Lazy, split, stack
from classifire.views.sorting.grid import LargeGrid
from classifire.views.sorting.label_bar import ClassKeys
from classifire.views.sorting.preview import Preview
from classifire.views.sorting.tiles import Caption, Standing
from classifire.workspace.session import Session
from classifire.workspace.sorting.suspects import SuspectReview, is_probably_wrong
from llmm_core.data.dataset import Sample
from llmm_core.data.images.source import Source
from llmm_core.wording import chance

_NEIGHBOURS = 4


class Neighbours(QWidget):
    """A row of small pictures, each over its label."""

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._thumbnails = thumbnails
        self.shown: Sequence[tuple[Source, str]] = ()
        self.setAccessibleName("The most similar images")
        self.setFixedHeight(5 * self.fontMetrics().height())
        thumbnails.arrived.connect(self.update)

    def paintEvent(self, _event: QPaintEvent) -> None:
        pitch, line = self.width() / _NEIGHBOURS, self.fontMetrics().height()
        with QPainter(self) as painter:
            smooth(painter)
            for at, (file, name) in enumerate(self.shown):
                box = QRectF(at * pitch, 0, pitch - 4, self.height() - line)
                self._thumbnails.draw(painter, box, file)
                under = QRectF(box.left(), box.bottom(), box.width(), line)
                write(painter, under, name, "text", CENTRE)


class SuspectsPane(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._sorter, self._answers = session.sorter, session.answers
        self.review = review = SuspectReview(
            session.workspace, session.sorter, session.answers, session.new_lane()
        )
        self.grid = grid = LargeGrid(session, self._caption)
        grid.tile_side = 160
        self.preview, self.neighbours = Preview(session), Neighbours(grid.thumbnails)
        self.verdict, self.keys, self.empty = label(wrap=True), ClassKeys(), Empty()
        accept, keep = partial(self._decide, review.accept), partial(self._decide, review.keep)
        self.accept = button("Accept (Enter)", accept, "Change the label to the suggested class.")
        self.keep = button("Keep (K)", keep, "Keep the label. It will not be questioned again.")
        self.again = button(
            "Rank again", review.rank, "Look for wrong labels again, after your corrections."
        )
        self._previewed: object = None
        self._lay_out()
        review.ranked.connect(self._show_ranking)
        self._sorter.changed.connect(self.invalidate)
        grid.page_confirmed.connect(accept)
        grid.selection_accepted.connect(accept)
        grid.typed.connect(lambda letter: letter.lower() == "k" and keep())
        grid.numbered.connect(self._give)
        self.keys.clicked.connect(lambda index: self._give(index.row()))
        grid.moved.connect(self._follow_grid)

    def _lay_out(self) -> None:
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        keys = row((self.keys, 1), self.again, margins=(10, 4, 10, 4))
        tiles = column(
            (holding(column(self.grid, margins=(8, 0, 0, 0))), 1), rule(), keys, spacing=0
        )
        alike = label("The most similar images, with their labels", "caption")
        buttons = row(self.accept, self.keep, None, spacing=6)
        side = column((self.preview, 1), alike, self.neighbours, self.verdict, buttons, margins=10)
        self._pages = stack(self.empty, split(holding(tiles), holding(side), 0.3))
        self.setLayout(column(self._pages))

    def showEvent(self, _event: QShowEvent) -> None:
        self.review.rank()
        self.grid.setFocus()

    def refresh(self) -> None:
        if self.review.ranking is None:
            self.review.rank()
        if len(self._answers.keyed) < 2:
            self.empty.say("There are no labels to check yet", "Label images of two classes first.")
        elif self._sorter.jobs.busy or self._sorter.described:
            self.empty.say("Looking at the images…", "The suspects appear when that is done.")
        else:
            self.empty.say("Some images have not been analysed", "Click Groups to continue.")
        self.keys.present([(name, f"Label it {name}", "") for name in self._answers.keyed])
        self.again.setVisible(self.review.stale)
        self._follow_grid()
        self.grid.viewport().update()

    def _show_ranking(self) -> None:
        ranking = self.review.ranking
        self._pages.setCurrentIndex(ranking is not None)
        self.grid.arrange(ranking.groups if ranking else {})
        if ranking:
            self.grid.move_on()
            self.again.setVisible(self.review.stale)
            if self.isVisible():
                self.grid.setFocus()

    def _caption(self, tile: Sample) -> Caption | None:
        ranking, now = self.review.ranking, self.review.label_of(tile.source)
        if ranking is None or now is None:
            return None
        suspect, keyed = ranking.by_file[tile.source], self._answers.keyed
        if self.review.is_decided(tile):
            return Caption(now, Standing.GIVEN, keyed.index(now), "", f"Labelled {now}")
        note = f"Labelled {now}. The chance that this is wrong: {chance(suspect.score)}"
        if suspect.suggested == now:
            return Caption(now, Standing.SURE, keyed.index(now), "", note)
        return Caption(f"{now} → {suspect.suggested}", Standing.UNSURE, keyed.index(now), "", note)

    def _follow_grid(self) -> None:
        ranking, tile = self.review.ranking, self.grid.current
        suspect = ranking and tile and ranking.by_file.get(tile.source)
        self.accept.setEnabled(bool(suspect and suspect.suggested != suspect.label))
        self.keep.setEnabled(bool(suspect))
        wrong = bool(suspect and is_probably_wrong(suspect))
        set_role(self.accept, "primary" * wrong)
        set_role(self.keep, "primary" * (not wrong))
        if self._previewed == (ranking, suspect):
            return
        self._previewed = ranking, suspect
        if ranking and suspect:
            self.preview.show_image(tile.source, partial(ranking.suspects.reason, suspect.row))
            alike = (own.source for own in ranking.neighbours(tile.source, _NEIGHBOURS))
            self.neighbours.shown = [(file, self.review.label_of(file) or "") for file in alike]
            words = (
                f"Labelled {suspect.label}. A model that has not seen this image takes it for "
                f"{suspect.suggested}. The chance of a wrong label is {chance(suspect.score)}."
            )
        else:
            self.preview.show_image(None)
            self.neighbours.shown, words = (), ""
        self.verdict.setText(breakable(words))
        self.neighbours.update()

    def _give(self, key: int) -> None:
        if key < len(keyed := self._answers.keyed):
            self._decide(lambda tiles: self.review.give(dict.fromkeys(tiles, keyed[key])))

    def _decide(self, decide: Callable[[Sequence[Sample]], None]) -> None:
        if tiles := self.grid.selected():
            decide(tiles)
            self.grid.move_on()
            self.grid.setFocus()

"""Which arrangement of the pile is in view, and when it is made anew."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.project.answers import Answers
from classifire.workspace.sorting import arrangements
from classifire.workspace.sorting.arrangements import Arrangement
from classifire.workspace.sorting.sorter import Sorter
from llmm_core.data.images.source import Source

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Learned


class Way(StrEnum):
    GROUPS = "Groups"
    QUESTIONS = "Ask me"
    SURE = "Sure"
    CLASSES = "Classes"


class Board(QObject):
    """An answer moves no tile. The pile is laid out again only when that is asked for."""

    arranged = Signal()

    def __init__(self, sorter: Sorter, answers: Answers, lane: Lane) -> None:
        super().__init__()
        self._sorter, self._answers, self._lane = sorter, answers, lane
        #: That of the `arrangement`. None for a search, or for images that were picked.
        self.way: Way | None = Way.GROUPS
        self.arrangement = Arrangement()
        #: What is laid out as soon as the last answer has been learned.
        self._wanted: tuple[Way | None, Callable[[Learned], Any]] | None = None
        self._arranging = False
        sorter.changed.connect(self._arrange)
        sorter.restarted.connect(self.begin)
        self.begin()

    @property
    def busy(self) -> bool:
        """Whether another arrangement is on its way."""
        return self._wanted is not None or self._arranging

    def begin(self) -> None:
        self._lane.clear()
        self._take(Way.GROUPS, Arrangement())
        self.show(Way.GROUPS)

    def show(self, way: Way) -> None:
        answered = self.arrangement.questions if self.way is Way.QUESTIONS else ()
        ways: dict[Way, Callable[[Learned], Arrangement]] = {
            Way.GROUPS: lambda learned: arrangements.by_likeness(learned, self._sorter.images),
            Way.QUESTIONS: partial(arrangements.questions, answered=answered),
            Way.SURE: partial(arrangements.sure_by_class, order=self._answers.keyed),
            Way.CLASSES: partial(arrangements.all_by_class, order=self._answers.keyed),
        }
        self._want(way, ways[way])

    def show_alike(self, files: Sequence[Source]) -> None:
        self._want(None, partial(arrangements.alike, files=files))

    def show_patch(self, file: Source, x: float, y: float) -> None:
        self._want(None, partial(arrangements.with_patch, file=file, x=x, y=y))

    def show_picked(self, title: str, rows: Sequence[int]) -> None:
        """At once, since `rows` are those of what is learned now."""
        if learned := self._sorter.learned:
            self._wanted = None
            self._lane.clear()
            self._take(None, arrangements.picked(learned, title, rows))

    def _want(self, way: Way | None, arrange: Callable[[Learned], Any]) -> None:
        self._wanted = way, arrange
        self._lane.clear()
        self._arrange()

    def _arrange(self) -> None:
        sorter = self._sorter
        if self._wanted and sorter.learned and sorter.settled and not self._answers.jobs.busy:
            (way, arrange), self._wanted = self._wanted, None
            self._arranging = True
            self._lane.submit("arrange", partial(arrange, sorter.learned), partial(self._take, way))
        elif sorter.images and not (sorter.learned or self.arrangement.groups):
            found = partial(arrangements.as_found, sorter.images)
            self._lane.submit("found", found, partial(self._take, Way.GROUPS))

    def _take(self, way: Way | None, arrangement: Arrangement) -> None:
        self.way, self.arrangement, self._arranging = way, arrangement, False
        self.arranged.emit()

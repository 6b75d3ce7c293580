"""Putting a reader's question to the user, and trying again with the answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Jobs
from llmm_core.data.choices import AmbiguousDataError, Question, ReadingOptions
from llmm_core.progress import Work

T = TypeVar("T")


@dataclass(frozen=True)
class Pending:
    """A question that keeps data from being read."""

    source: Path
    question: Question
    answer: Callable[[str | int], None]


class Asking(QObject):
    asked = Signal(Pending)

    def run(
        self,
        jobs: Jobs,
        title: str,
        read: Callable[[ReadingOptions], Work[T]],
        done: Callable[[T], object],
        options: ReadingOptions | None = None,
        *,
        replaceable: bool = False,
    ) -> None:
        """`read` as a job, again after each answer, until it has a result for `done`."""
        chosen = options or ReadingOptions()

        def end(result: T | AmbiguousDataError) -> None:
            if not isinstance(result, AmbiguousDataError):
                done(result)
                return
            option = result.question.option

            def answer(value: str | int) -> None:
                more = chosen.answered(option, value)
                self.run(jobs, title, read, done, more, replaceable=replaceable)

            self.asked.emit(Pending(result.source, result.question, answer))

        jobs.enqueue(title, _or_question(read(chosen)), end, replaceable=replaceable)


def _or_question(work: Work[T]) -> Work[T | AmbiguousDataError]:
    try:
        return (yield from work)
    except AmbiguousDataError as error:
        return error

"""The account that a reader gives: what it understood, what it assumed and what it passed over."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llmm_core.data.choices import Question, ReadingOptions

_WARNED_OF = 8


@dataclass(frozen=True)
class PassedOver:
    """A folder, table, column or annotation file that gave the reading nothing."""

    what: str
    reason: str

    def __str__(self) -> str:
        return f"{self.what}: {self.reason}"


@dataclass(frozen=True)
class Reading:
    #: As `ReadingOptions.format` calls it, and as users do.
    format: str
    title: str
    options: ReadingOptions = field(default_factory=ReadingOptions)
    #: Sentences on whatever the data did not say outright.
    assumed: tuple[str, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    #: Images that belong to the data but have no label.
    unlabelled: tuple[Path, ...] = field(default=(), repr=False)
    #: The choices that were made, each with its other answers.
    questions: tuple[Question, ...] = field(default=(), repr=False)

    def taken(self, option: str) -> Any:
        return next((each.taken for each in self.questions if each.option == option), None)

    @property
    def warnings(self) -> tuple[str, ...]:
        lines = [f"Passed over {each}." for each in self.passed_over[:_WARNED_OF]]
        if more := len(self.passed_over[_WARNED_OF:]):
            lines.append(f"Passed over {more:,} more, which 'classifire check --json' lists.")
        return (*self.assumed, *lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "assumed": list(self.assumed),
            "passed_over": [vars(each) for each in self.passed_over],
        }

"""How many of the remaining suggestions are wrong."""

from collections.abc import Collection
from typing import NamedTuple

from llmm_core.labelling.suggestions import Suggestions


class Estimate(NamedTuple):
    """Of the `remaining` suggestions about `wrong` are wrong, and from `low` to `high` may be."""

    remaining: int
    wrong: int
    low: int
    high: int
    #: The number of random checks that it rests on.
    checks: int

    def __str__(self) -> str:
        return (
            f"About {self.wrong:,} of the {self.remaining:,} suggestions are wrong "
            f"({self.low:,} to {self.high:,})."
        )


def estimate_wrong(suggestions: Suggestions, checks: Collection[str]) -> Estimate | None:
    """`checks` are the content keys of the random questions. None while it cannot be told."""
    doubts = 1 - suggestions.confidence[suggestions.given < 0]
    if not checks or not len(doubts):
        return None
    return Estimate(len(doubts), round(doubts.sum()), 0, len(doubts), len(checks))

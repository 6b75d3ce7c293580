"""How many of the remaining suggestions are wrong.

The error on the random checks would not do by itself. Asking takes the hard images out of the
pile and confirming takes the easy ones, so the rest is unlike the checks. The checks therefore
correct the odds of each suggestion, and these are summed over the images that remain.
"""

from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from llmm_core.labelling.confidence import Correction
from llmm_core.labelling.suggestions import Suggestions
from llmm_core.wording import counted, percent

LEAST_CHECKS = 5
#: Sorting can stop when at worst this share of all images is wrong.
_GOOD_ENOUGH = 0.05
#: A 95 % interval. Easy piles are often easier than the odds say, so its low end reaches further.
_TAILS = 0.01, 0.96
#: The other answers were chosen, so together they count as at most so many checks.
_OTHERS_WORTH = 15


class Estimate(NamedTuple):
    """Of the `remaining` suggestions about `wrong` are wrong, and from `low` to `high` may be."""

    remaining: int
    wrong: int
    low: int
    high: int
    #: The number of random checks that it rests on, and that of all images.
    checks: int
    images: int

    @property
    def can_stop(self) -> bool:
        return self.high <= _GOOD_ENOUGH * self.images

    def __str__(self) -> str:
        return (
            f"Likely wrong: {self.wrong:,} of the {counted(self.remaining, 'suggestion')} "
            f"(between {self.low:,} and {self.high:,})."
        )


def advice(estimate: Estimate | None) -> str:
    """Whether to go on."""
    if estimate is None:
        return "After more answers, ClassiFIRE can estimate how many suggestions are wrong."
    if estimate.can_stop:
        right = percent(int(100 - 100 * estimate.high / estimate.images) / 100, 0)
        return f"{estimate} You can stop: at least {right} of all images should be right."
    return f"{estimate} More answers will lower that number."


def checked_rows(suggestions: Suggestions, checks: Collection[str]) -> list[int]:
    """The labelled rows with the content keys `checks`, and those that must have been checks.

    Checks are asked in the pile's random order, so its labelled beginning needs no record.
    """
    pile, given, wanted = suggestions.pile, suggestions.given, set(checks)
    leading = takewhile(lambda row: given[row] >= 0, pile.shuffled)
    named = (row for row in suggestions.trials.rows.tolist() if pile.keys[row] in wanted)
    return list({pile.keys[row]: int(row) for row in (*leading, *named)}.values())


def estimate_wrong(suggestions: Suggestions, checks: Collection[str] = ()) -> Estimate | None:
    """`checks` are the content keys of the random questions. None while it cannot be told."""
    remaining, trials = suggestions.given < 0, suggestions.trials
    is_check = np.isin(trials.rows, checked_rows(suggestions, checks))
    if is_check.sum() < LEAST_CHECKS or not remaining.any() or len(suggestions.classes) < 2:
        return None
    other = min(0.5, _OTHERS_WORTH / max(1, (~is_check).sum()))
    correction = Correction.of(trials, np.where(is_check, 1, other))
    counts = correction.wrong_counts(suggestions.signs.log_odds[remaining])
    low, wrong, high = np.quantile(counts, [_TAILS[0], 0.5, _TAILS[1]], method="nearest").tolist()
    return Estimate(int(remaining.sum()), wrong, low, high, int(is_check.sum()), len(remaining))

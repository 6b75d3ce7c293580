"""Which images to label next."""

from collections.abc import Collection, Iterator
from enum import Enum
from itertools import chain
from typing import NamedTuple

import numpy as np

from llmm_core.labelling.estimate import LEAST_CHECKS, checked_rows
from llmm_core.labelling.suggestions import Suggestions
from llmm_core.threads import single_blas

_CHECK_EVERY, _NOVEL_EVERY = 5, 4
#: A group is novel if the nearest answer has less than this share of its members' typicality.
_NOVEL_BELOW = 0.5
#: What being just like an earlier question of the same round adds to an image's lead.
_REPETITION = 0.3
_CANDIDATES_A_QUESTION = 10


class Why(Enum):
    """The value is what a user is told."""

    TYPICAL = "Typical of many images"
    UNSURE = "The model is unsure"
    NOVEL = "Unlike all classes so far"
    CHECK = "A random check"


class Ask(NamedTuple):
    row: int
    why: Why


@single_blas
def next_questions(
    suggestions: Suggestions, count: int, checks: Collection[str] = (), skip: Collection[int] = ()
) -> list[Ask]:
    """Up to `count` unlabelled rows, other than those to `skip`, the most useful first.

    `checks` are the content keys of the images that were answered as a `Why.CHECK`.
    """
    pile, free = suggestions.pile, suggestions.given < 0
    answered, checked = int((~free).sum()), len(checked_rows(suggestions, checks))
    free[list(skip)] = False
    typical, novel = _typical(suggestions, free), _novel(suggestions, free)
    random = (Ask(row, Why.CHECK) for row in pile.shuffled.tolist() if free[row])
    choosing = len(suggestions.classes) > 1
    rest = _unsure(suggestions, free, count) if choosing else _varied(suggestions, free)
    asks: list[Ask] = []
    for turn in range(answered, answered + count):
        # Who has labelled whole pages needs an estimate soon.
        behind = checked < min(2 * LEAST_CHECKS, turn // _CHECK_EVERY - LEAST_CHECKS)
        if choosing and turn % (2 if behind else _CHECK_EVERY) == 0:
            wanted = chain(random, rest) if behind else chain(typical, random, rest)
        else:
            wanted = chain(typical, novel if turn % _NOVEL_EVERY == 1 else (), rest)
        if (ask := next(wanted, None)) is None:
            break
        free[ask.row] = False
        checked += ask.why is Why.CHECK
        asks.append(ask)
    return asks


# Each of these looks at `free` anew for every question, as the others take rows from it.


def _first_free(groups: list[np.ndarray], free: np.ndarray, why: Why) -> Iterator[Ask]:
    for members in sorted(groups, key=len, reverse=True):
        for row in members[free[members]][:1].tolist():
            yield Ask(row, why)


def _typical(suggestions: Suggestions, free: np.ndarray) -> Iterator[Ask]:
    """The middle of each group that has no answer."""
    members = suggestions.pile.grouping.members
    yield from _first_free(
        [own for own in members if (suggestions.given[own] < 0).all()], free, Why.TYPICAL
    )


def _varied(suggestions: Suggestions, free: np.ndarray) -> Iterator[Ask]:
    """Without two classes nothing is unsure. The small groups take turns, the unasked first."""
    members = suggestions.pile.small_grouping.members
    while free.any():
        taken = {at: (~free[own]).sum() for at, own in enumerate(members) if free[own].any()}
        least = min(taken.values())
        yield from _first_free(
            [members[at] for at in taken if taken[at] == least], free, Why.TYPICAL
        )


def _novel(suggestions: Suggestions, free: np.ndarray) -> Iterator[Ask]:
    """The middle of each small group that is far from all answers and earlier questions."""
    pile = suggestions.pile
    grouping = pile.small_grouping
    while suggestions.classes:
        untouched = [
            at for at, own in enumerate(grouping.members) if len(own) > 1 and free[own].all()
        ]
        if not untouched:
            return
        middles = [grouping.members[at][0] for at in untouched]
        nearest = (pile.points[~free] @ grouping.centres[untouched].T).max(0)
        closeness = nearest / grouping.typicality[middles].clip(1e-6)
        if closeness.min() >= _NOVEL_BELOW:
            return
        yield Ask(int(middles[closeness.argmin()]), Why.NOVEL)


def _unsure(suggestions: Suggestions, free: np.ndarray, count: int) -> Iterator[Ask]:
    """Those whose best class has the least lead, but not many that look the same."""
    rows = np.flatnonzero(free)
    rows = rows[np.argsort(suggestions.signs.lead[rows], kind="stable")]
    rows = rows[: _CANDIDATES_A_QUESTION * count]
    points, leads, repeats = suggestions.pile.points[rows], suggestions.signs.lead[rows], 0
    while free[rows].any():
        at = np.where(free[rows], leads + _REPETITION * repeats, np.inf).argmin()
        repeats = np.maximum(repeats, points @ points[at])
        yield Ask(int(rows[at]), Why.UNSURE)

"""Which images to label next."""

from collections.abc import Collection, Iterator
from enum import Enum
from itertools import chain
from typing import NamedTuple

import numpy as np

from llmm_core.labelling.estimate import LEAST_CHECKS, checked_rows
from llmm_core.labelling.grouping import Grouping
from llmm_core.labelling.pile import Pile
from llmm_core.labelling.suggestions import Suggestions
from llmm_core.threads import single_blas

_CHECK_EVERY, _NOVEL_EVERY = 5, 4
#: A group is novel below this `_closeness` to the answers.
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
def next_questions(suggestions: Suggestions, count: int, checks: Collection[str] = ()) -> list[Ask]:
    """Up to `count` unlabelled rows, the most useful first.

    `checks` are the content keys of the images that were answered as a `Why.CHECK`.
    """
    pile, free = suggestions.pile, suggestions.given < 0
    answered, checked = int((~free).sum()), len(checked_rows(suggestions, checks))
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


def _typical(suggestions: Suggestions, free: np.ndarray) -> Iterator[Ask]:
    """The middle of each group that has no answer. Large and strange groups come first."""
    pile, answers = suggestions.pile, suggestions.given >= 0
    members, closeness = pile.grouping.members, _closeness(pile, pile.grouping, answers)
    for at in np.argsort((closeness.clip(0) - 1) * [*map(len, members)], kind="stable"):
        own, novel = members[at], len(suggestions.classes) > 1 and closeness[at] < _NOVEL_BELOW
        if not answers[own].any() and free[own].any():
            yield Ask(int(own[free[own].argmax()]), Why.NOVEL if novel else Why.TYPICAL)


def _varied(suggestions: Suggestions, free: np.ndarray) -> Iterator[Ask]:
    """Without two classes nothing is unsure. The small groups take turns, the unasked first."""
    members = suggestions.pile.small_grouping.members
    while left := [own for own in members if free[own].any()]:
        own = min(left, key=lambda own: ((~free[own]).sum(), -len(own)))
        yield Ask(int(own[free[own].argmax()]), Why.TYPICAL)


def _novel(suggestions: Suggestions, free: np.ndarray) -> Iterator[Ask]:
    """The middle of each small group that is far from all answers and earlier questions."""
    pile = suggestions.pile
    members = pile.small_grouping.members
    while len(suggestions.classes) > 1:
        untouched = [len(own) > 1 and free[own].all() for own in members]
        closeness = np.where(untouched, _closeness(pile, pile.small_grouping, ~free), np.inf)
        if closeness.min() >= _NOVEL_BELOW:
            return
        yield Ask(int(members[closeness.argmin()][0]), Why.NOVEL)


def _closeness(pile: Pile, grouping: Grouping, known: np.ndarray) -> np.ndarray:
    """(groups,): a centre's likeness to the nearest `known` row, by that to its best member."""
    nearest = (pile.points[known] @ grouping.centres.T).max(0, initial=0)
    return nearest / grouping.typicality[[own[0] for own in grouping.members]].clip(1e-6)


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

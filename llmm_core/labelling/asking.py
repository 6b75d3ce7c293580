"""Which images to label next."""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

import numpy as np

from llmm_core.labelling.likeness import groups
from llmm_core.labelling.suggestions import Suggestions


class Why(Enum):
    """The value is what a user is told."""

    TYPICAL = "Typical of many images"
    UNSURE = "The model is unsure"
    NOVEL = "Unlike all classes so far"
    CHECK = "A random check"


class Ask(NamedTuple):
    row: int
    why: Why


def next_questions(
    suggestions: Suggestions, count: int, checks: Collection[str] = (), skip: Collection[int] = ()
) -> list[Ask]:
    """Up to `count` unlabelled rows, other than those to `skip`.

    `checks` are the content keys of the images that were answered as a `Why.CHECK`.
    """
    given, keys = suggestions.given, suggestions.pile.keys
    asks = {own[0]: Why.TYPICAL for own in groups(suggestions.pile) if (given[own] < 0).all()}
    free = [row for row in np.argsort(suggestions.confidence) if given[row] < 0]
    if free and 5 * len(checks) < (given >= 0).sum() - 20:
        asks[min(free, key=keys.__getitem__)] = Why.CHECK
    asks |= {row: Why.UNSURE for row in free if row not in asks}
    return [Ask(int(row), why) for row, why in asks.items() if row not in skip][:count]

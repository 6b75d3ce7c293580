"""The orders in which new images can be listed."""

from collections.abc import Sequence
from enum import Enum

from classifire.workspace.predicting.predictions import Predictions
from classifire.workspace.predicting.review import Review, Status
from classifire.workspace.tasks.listing import Listed

_ALL, _UNFAMILIAR, _UNREADABLE = "New images", "(unfamiliar)", "(unreadable)"


class Order(Enum):
    ANSWER = "By class"
    RANK = "By rank"
    NAME = "By name"
    ADDED = "As added"


def in_order(
    rows: Sequence[Listed], order: Order, predictions: Predictions, review: Review
) -> dict[str, Sequence[Listed]]:
    """`rows` under their headings. They are given as they were added, or in that `order`."""
    if not rows or (listing := predictions.listing) is None:
        return {}
    if order is Order.ADDED:
        return {_ALL: rows}
    if order is Order.NAME:
        return {_ALL: sorted(rows, key=lambda row: row.file.name.casefold())}
    ranked = sorted((row for row in rows if row.bare.readable), key=listing.rank)
    groups: dict[str, list[Listed]] = {}
    for row in ranked:
        heading = _ALL
        if order is Order.ANSWER:
            strange = row.bare.status == Status.UNFAMILIAR
            answer = _UNFAMILIAR if strange else listing.answer(row)
            heading = ", ".join(review.given(row) or ()) or answer
        groups.setdefault(heading, []).append(row)
    unreadable = [row for row in rows if not row.bare.readable]
    return dict(sorted(groups.items())) | ({_UNREADABLE: unreadable} if unreadable else {})

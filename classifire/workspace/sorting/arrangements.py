"""The ways to lay a pile out under headings. Each runs off the window's thread."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.data.dataset import Sample
from llmm_core.data.images.source import Source
from llmm_core.progress import Work

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Learned

#: Few, since each round of questions is chosen with the answers to the last.
_QUESTIONS_A_ROUND = 8
_WAITING = "Not looked at yet"
_ANSWERED = "Just answered"


@dataclass(frozen=True, eq=False)
class Arrangement:
    groups: Mapping[str, Sequence[Sample]] = field(default_factory=dict)
    #: The number of images that were described when it was made.
    described: int = 0
    #: The images that are asked as random checks.
    checks: frozenset[Source] = frozenset()
    #: Where a patch was found in an image, in shares of its width and height.
    spots: Mapping[Source, tuple[float, float]] = field(default_factory=dict)

    @property
    def questions(self) -> list[Sample]:
        return [own for name, tiles in self.groups.items() if name != _ANSWERED for own in tiles]


def _of_rows(learned: Learned, rows: Mapping[str, Iterable[int]]) -> Arrangement:
    samples = learned.pile.samples
    tiles = {name: [samples[row] for row in own] for name, own in rows.items()}
    return Arrangement({name: own for name, own in tiles.items() if own}, len(samples))


def _unlabelled(learned: Learned, rows: np.ndarray) -> list[int]:
    return rows[learned.suggestions.given[rows] < 0].tolist()


def as_found(images: Iterable[Source]) -> Arrangement:
    return Arrangement({_WAITING: [Sample(file, ()) for file in images]})


def by_likeness(learned: Learned, images: Iterable[Source]) -> Arrangement:
    """The unlabelled images, and after them those of all `images` that are not described yet."""
    from llmm_core.labelling.likeness import groups

    found = enumerate(groups(learned.pile), 1)
    laid = _of_rows(learned, {f"Group {at}": _unlabelled(learned, own) for at, own in found})
    unreadable = {each.source for each in learned.pile.rejected}
    waiting = [file for file in images if file not in learned.rows and file not in unreadable]
    return replace(laid, groups={**laid.groups, **as_found(waiting).groups}) if waiting else laid


def questions(learned: Learned, answered: Sequence[Sample] = ()) -> Arrangement:
    """What would teach it most. The last round stays in view, so that a slip can be mended."""
    from llmm_core.labelling.asking import Why, next_questions

    asks = next_questions(learned.suggestions, _QUESTIONS_A_ROUND, learned.checks)
    rows = {why.value: [ask.row for ask in asks if ask.why is why] for why in Why}
    laid, given = _of_rows(learned, rows), learned.suggestions.given
    checks = frozenset(sample.source for sample in laid.groups.get(Why.CHECK.value, ()))
    last = [own for own in answered if given[learned.rows[own.source]] >= 0]
    return replace(
        laid, groups={**laid.groups, **({_ANSWERED: last} if last else {})}, checks=checks
    )


def sure_by_class(learned: Learned, order: Sequence[str]) -> Arrangement:
    """The surest first, with the classes in that `order`."""
    found = learned.suggestions
    rows = np.argsort(-found.confidence, kind="stable")
    return _by_class(learned, order, rows[found.sure[rows]], found.suggested)


def all_by_class(learned: Learned, order: Sequence[str]) -> Arrangement:
    """Within a class the least sure suggestions come first, and the given labels last."""
    found = learned.suggestions
    rows = np.lexsort((found.confidence, found.given >= 0))
    suggested = found.suggested if learned.suggesting else found.given
    return _by_class(learned, order, rows, np.where(found.given >= 0, found.given, suggested))


def _by_class(
    learned: Learned, order: Sequence[str], rows: np.ndarray, classes: np.ndarray
) -> Arrangement:
    index, own = {name: at for at, name in enumerate(learned.suggestions.classes)}, classes[rows]
    return _of_rows(learned, {n: rows[own == index[n]].tolist() for n in order if n in index})


def picked(learned: Learned, title: str, rows: Iterable[int]) -> Arrangement:
    return _of_rows(learned, {title: rows})


def alike(learned: Learned, files: Collection[Source]) -> Arrangement:
    """The unlabelled images that are most like `files` first. With none left, all images."""
    from llmm_core.labelling.likeness import like_images

    rows = like_images(learned.pile, [learned.rows[file] for file in files])
    title = f"Most like {next(iter(files)).name}" if len(files) == 1 else "Most like the selection"
    return picked(learned, title, _unlabelled(learned, rows) or rows.tolist())


def with_patch(learned: Learned, file: Source, x: float, y: float) -> Work[Arrangement]:
    from llmm_core.labelling.likeness import like_patch

    rows, places = yield from like_patch(learned.pile, learned.rows[file], x, y)
    title, samples = f"With a patch like that of {file.name}", learned.pile.samples
    spots = {
        samples[row].source: (x, y) for row, (x, y) in zip(rows, places.tolist(), strict=False)
    }
    return replace(picked(learned, title, _unlabelled(learned, rows) or rows.tolist()), spots=spots)

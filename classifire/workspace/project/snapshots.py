"""Catalogues for the undo stack, each in memory that is in proportion to what changed in it."""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.dataset import Sample, Splits
from llmm_core.data.images.source import Source

#: A catalogue's samples by role, and under `_BEFORE_BOXES` those whose labels boxes displaced.
_Lists: TypeAlias = dict[str, Sequence[Sample]]
#: A list of samples, as stretches of an earlier list and samples that are not in that.
_Pieces: TypeAlias = list[slice | Sample]
_BEFORE_BOXES = "before boxes"


class Snapshot:
    """Gives its very catalogue for as long as anything else holds that, and then an equal one."""

    def __init__(self, catalogue: Catalogue, base: "Snapshot | None", old: _Lists) -> None:
        """`old` are the lists of `base`."""
        self._alive, self._base = weakref.ref(catalogue), base
        self._pieces = {
            name: _as_pieces(samples, old.get(name, ()))
            for name, samples in _lists(catalogue).items()
        }
        self._shell = _filled(catalogue, dict.fromkeys(self._pieces, ()))

    def catalogue(self) -> Catalogue:
        if catalogue := self._alive():
            return catalogue
        chain, lists = [self], _Lists()
        while base := chain[-1]._base:
            if known := base._alive():
                lists = _lists(known)
                break
            chain.append(base)
        for link in reversed(chain):
            lists = {name: _joined(own, lists.get(name, ())) for name, own in link._pieces.items()}
        catalogue = _filled(self._shell, lists)
        self._alive = weakref.ref(catalogue)
        return catalogue


class Snapshots:
    """Takes each snapshot against the one before."""

    def __init__(self) -> None:
        self._last: tuple[Catalogue, Snapshot] | None = None

    def of(self, catalogue: Catalogue) -> Snapshot:
        old, base = self._last or (None, None)
        if base is None or old is not catalogue:
            base = Snapshot(catalogue, base, _lists(old) if old else {})
            self._last = catalogue, base
        return base


def _lists(catalogue: Catalogue) -> _Lists:
    lists: _Lists = {role: part.samples for role, part in catalogue.parts.items()}
    if before := catalogue.before_boxes:
        lists[_BEFORE_BOXES] = tuple(before.samples.values())
    return lists


def _filled(catalogue: Catalogue, lists: _Lists) -> Catalogue:
    """The same but for its samples."""
    parts = {r: replace(part, samples=tuple(lists[r])) for r, part in catalogue.parts.items()}
    if before := catalogue.before_boxes:
        before = replace(before, samples={own.source: own for own in lists[_BEFORE_BOXES]})
    return replace(catalogue, splits=Splits(**parts), before_boxes=before)


def _as_pieces(samples: Sequence[Sample], old: Sequence[Sample]) -> _Pieces:
    pieces: _Pieces = []
    places: dict[Source, int] = {}
    start = stop = 0
    for sample in samples:
        if stop < len(old) and (old[stop] is sample or old[stop] == sample):
            stop += 1
            continue
        pieces += [slice(start, stop)] * (start < stop)
        # Most edits leave the images in their order, and need no search.
        if stop < len(old) and old[stop].source == sample.source:
            at = stop
        else:
            places = places or {own.source: at for at, own in enumerate(old)}
            at = places.get(sample.source, stop - 1)
        kept = 0 <= at < len(old) and old[at] == sample
        pieces += [sample] * (not kept)
        start, stop = at + (not kept), at + 1
    return [*pieces, slice(start, stop)]


def _joined(pieces: _Pieces, old: Sequence[Sample]) -> list[Sample]:
    samples: list[Sample] = []
    for piece in pieces:
        samples += old[piece] if isinstance(piece, slice) else [piece]
    return samples

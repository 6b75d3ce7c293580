"""The labels that may be wrong, and what the user decides about them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.project.answers import Answers
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.sorting.sorter import Sorter
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.source import Source
from llmm_core.wording import counted

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Learned
    from llmm_core.labelling.suspects import Suspect, Suspects

_WRONG, _DOUBTFUL, _RIGHT, _KEPT = "Probably wrong", "Doubtful", "Probably right", "Kept by you"


def is_probably_wrong(suspect: Suspect) -> bool:
    return suspect.suggested != suspect.label and suspect.score > 0.5


@dataclass(frozen=True, eq=False)
class Ranking:
    learned: Learned
    suspects: Suspects
    by_file: Mapping[Source, Suspect]
    groups: Mapping[str, Sequence[Sample]]

    @classmethod
    def of(cls, learned: Learned, kept: frozenset[tuple[str, str]]) -> Ranking:
        from llmm_core.labelling.suspects import rank_suspects

        found, by_file = learned.suggestions, {}
        labels = [found.classes[at] if at >= 0 else None for at in found.given.tolist()]
        suspects = rank_suspects(learned.pile, labels)
        groups: dict[str, list[Sample]] = {name: [] for name in (_WRONG, _DOUBTFUL, _RIGHT, _KEPT)}
        for each in suspects.ranked:
            sample = learned.pile.samples[each.row]
            by_file[sample.source] = each
            name = _RIGHT if each.suggested == each.label else _DOUBTFUL
            name = _WRONG if is_probably_wrong(each) else name
            groups[_KEPT if (sample.key, each.label) in kept else name].append(sample)
        return cls(learned, suspects, by_file, {name: own for name, own in groups.items() if own})

    def neighbours(self, file: Source, count: int) -> list[Sample]:
        rows = self.suspects.neighbours(self.by_file[file].row, count)
        return [self.learned.pile.samples[row] for row in rows]


class SuspectReview(QObject):
    """A decision moves no tile. The labels are ranked again only when that is asked for."""

    ranked = Signal()

    def __init__(self, workspace: Workspace, sorter: Sorter, answers: Answers, lane: Lane) -> None:
        super().__init__()
        self._workspace, self._sorter, self._answers, self._lane = workspace, sorter, answers, lane
        self.ranking: Ranking | None = None
        self._wanted = False
        lane.failed.connect(workspace.complain)
        sorter.changed.connect(self._rank)
        sorter.restarted.connect(self._forget)

    @property
    def stale(self) -> bool:
        """Whether a label or a decision has changed since the ranking."""
        return self.ranking is not None and self.ranking.learned is not self._sorter.learned

    def rank(self) -> None:
        """As soon as all images and answers are learned."""
        self._wanted = self.ranking is None or self.stale or not self._sorter.settled
        self._rank()

    def label_of(self, file: Source) -> str | None:
        """As it is now."""
        catalogue = self._workspace.catalogue
        entry = catalogue and catalogue.by_file.get(file)
        return entry.sample.label if entry else None

    def is_decided(self, tile: Sample) -> bool:
        """Whether its label was kept, or is no longer the one that was ranked."""
        label = self.label_of(tile.source)
        ranked = self.ranking and self.ranking.by_file[tile.source].label
        return label != ranked or (tile.key, label) in self._workspace.project.pile.kept

    def accept(self, tiles: Sequence[Sample]) -> None:
        if ranking := self.ranking:
            self.give({tile: ranking.by_file[tile.source].suggested for tile in tiles})

    def keep(self, tiles: Sequence[Sample]) -> None:
        if ranking := self.ranking:
            self.give({tile: ranking.by_file[tile.source].label for tile in tiles})

    def give(self, labels: Mapping[Sample, str]) -> None:
        """One step that can be undone. These labels are not doubted again."""
        kept = {(tile.key, name) for tile, name in labels.items()}
        samples = tuple(replace(tile, labels=(name,)) for tile, name in labels.items())
        changed = [own for own in samples if own.label != self.label_of(own.source)]
        pile = self._workspace.project.pile
        pile = replace(pile, kept=pile.kept | kept)
        if changed:
            title = f"correct {counted(len(changed), 'label')}"
            data = Dataset(tuple(changed), tuple(sorted({own.label for own in changed})))
            self._answers.give(title, data, lambda *_: {"pile": pile})
        elif kept - self._workspace.project.pile.kept:
            self._workspace.edit(f"keep {counted(len(kept), 'label')}", pile=pile)

    def _rank(self) -> None:
        sorter, learned = self._sorter, self._sorter.learned
        if self._wanted and learned and sorter.whole and sorter.settled:
            self._wanted, kept = False, self._workspace.project.pile.kept
            self._lane.submit(
                "rank",
                lambda: Ranking.of(learned, kept) if learned.suggesting else None,
                self._take,
            )

    def _take(self, ranking: Ranking | None) -> None:
        self.ranking = ranking
        self.ranked.emit()

    def _forget(self) -> None:
        self._lane.clear()
        self._take(None)

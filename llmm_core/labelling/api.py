"""Suggesting labels and finding wrong ones, in one call each."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.choices import ReadingOptions
from llmm_core.data.dataset import Rejected
from llmm_core.data.images.source import Source
from llmm_core.data.images.unfiled import as_source
from llmm_core.errors import InputError
from llmm_core.labelling.estimate import Estimate, estimate_wrong
from llmm_core.labelling.inputs import Images, Labels, PartlyLabelled, partly_labelled
from llmm_core.labelling.pile import describe_pile
from llmm_core.labelling.reason import Reason
from llmm_core.labelling.suggestions import Suggestions, learn_labels
from llmm_core.labelling.suspects import Suspects, rank_suspects
from llmm_core.labelling.tables import SuggestedRow, SuspectRow, suggested_rows, write_rows
from llmm_core.labelling.tag_suspects import TagSuspects, rank_tag_suspects
from llmm_core.progress import Watcher, Work
from llmm_core.registry import DEFAULT_PRESET, chosen_settings
from llmm_core.task.settings import Settings
from llmm_core.threads import finish_for_caller

Row = TypeVar("Row", SuggestedRow, SuspectRow)


@dataclass(frozen=True, eq=False)
class _Table(Generic[Row]):
    columns: ClassVar[tuple[str, ...]]

    rows: list[Row] = field(repr=False)
    rejected: tuple[Rejected, ...]
    warnings: tuple[str, ...]
    _model: Suggestions | Suspects | TagSuspects = field(repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, at: Any) -> Any:
        return self.rows[at]

    @property
    def classes(self) -> tuple[str, ...]:
        return self._model.classes

    def reason(self, file: Source | str) -> Reason | None:
        """The patches behind the row of that `file`."""
        sources = [sample.source for sample in self._model.pile.samples]
        if as_source(file) not in sources:
            raise InputError(f"{file}: is not among the images that were read")
        return self._model.reason(sources.index(as_source(file)))

    def save(self, path: Path | str) -> None:
        """Write the CSV file of the command."""
        write_rows(Path(path), self.columns, self.rows)


@dataclass(frozen=True, eq=False)
class SuggestedTable(_Table[SuggestedRow]):
    columns = SuggestedRow._fields

    estimate: Estimate | None

    @property
    def ask(self) -> list[Source]:
        """The images to label next, the most useful first."""
        ranked = {row.ask: row.file for row in self.rows if row.ask}
        return [ranked[rank] for rank in sorted(ranked)]


class SuspectTable(_Table[SuspectRow]):
    columns = SuspectRow._fields


def suggesting(
    given: PartlyLabelled, settings: Settings, cache: Cache | None = None
) -> Work[SuggestedTable]:
    if given.tagged:
        raise InputError(
            f"{given.tagged.name}: has tags, but suggestions give each image exactly one class. "
            "To get tags for new images, train a model on the tagged ones, and predict with it."
        )
    pile = yield from describe_pile([*given.images, *given.labels], settings, cache)
    found = learn_labels(pile, [given.labels.get(sample.source) for sample in pile.samples])
    known = {row.file: row for row in suggested_rows(found)}

    def unreadable(file: Source) -> SuggestedRow:
        label = given.labels.get(file)
        return SuggestedRow(
            file, label, "given" if label else "model", 1.0 if label else None, None
        )

    rows = [known.get(file) or unreadable(file) for file in given.images]
    rejected = (*given.rejected, *pile.rejected)
    return SuggestedTable(rows, rejected, given.warnings, found, estimate_wrong(found))


def suspecting(
    given: PartlyLabelled, settings: Settings, cache: Cache | None = None
) -> Work[SuspectTable]:
    if len(set(given.labels.values())) < 2:
        raise InputError("to find wrong labels, the images must be sorted into two or more classes")
    pile = yield from describe_pile(list(given.labels), settings, cache)
    sources = [sample.source for sample in pile.samples]
    found: Suspects | TagSuspects
    if tagged := given.tagged:
        truth = dict(zip(tagged.sources, tagged.truth(), strict=True))
        found = rank_tag_suspects(pile, tagged.classes, np.array([truth[own] for own in sources]))
    else:
        found = rank_suspects(pile, [given.labels[own] for own in sources])
    rows = [SuspectRow(sources[each.row], *each[1:]) for each in found.ranked]
    return SuspectTable(rows, (*given.rejected, *pile.rejected), given.warnings, found)


def suggest(
    data: Images,
    settings: Settings | str = DEFAULT_PRESET,
    changes: Mapping[str, Any] | None = None,
    *,
    labels: Labels = None,
    cache: Cache | None = None,
    watch: Watcher | None = None,
) -> SuggestedTable:
    """Suggest a class for every image that has none, and choose the images to label next.

    Parameters:
        data: A folder that is unsorted or partly sorted, opened data, or a list of images.
        settings: A preset's name or `Settings`. Only those of the image and the features count.
        changes: Other values for some settings, by the keys of the settings reference.
        labels: In the place of those of `data`: a table of files and labels, a dictionary of the
            same, or for each of a list of images its class or None.
        cache: Where features are kept on disk. By default, the user's cache folder.
        watch: Is shown all `Progress`.

    Returns:
        A row for each image, with `file`, `label`, `source`, `confidence` and `ask`. The table has
        the files to `ask` for, an `estimate` of wrong suggestions, `reason(file)` and `save(path)`.

    >>> images = open_data("photos").train.files
    >>> answers = {file: file.parent.name for file in suggest(images).ask[:12]}
    >>> row = suggest(images, labels=answers)[-1]
    >>> row.label
    'stripes'
    """
    given = partly_labelled(data, labels, ReadingOptions())
    return _warning(
        finish_for_caller(suggesting(given, chosen_settings(settings, changes), cache), watch)
    )


def suspects(
    data: Images,
    settings: Settings | str = DEFAULT_PRESET,
    changes: Mapping[str, Any] | None = None,
    *,
    labels: Labels = None,
    cache: Cache | None = None,
    watch: Watcher | None = None,
) -> SuspectTable:
    """Rank the labelled images of all splits by how likely their label is wrong.

    Parameters:
        data: A path as `open_data` takes it, opened data, or images that have `labels`.
        settings: A preset's name or `Settings`. Only those of the image and the features count.
        changes: Other values for some settings, by the keys of the settings reference.
        labels: As for `suggest`. In the place of its class, an image may have a list of tags.
        cache: Where features are kept on disk. By default, the user's cache folder.
        watch: Is shown all `Progress`.

    Returns:
        A row for each image, with `file`, `label`, `suggested` and `score`, the likeliest mistake
        first. The table has `reason(file)` and `save(path)`. Tags are joined with semicolons, and
        their `score` is that of the image's most doubtful tag.

    >>> import shutil
    >>> _ = shutil.copy("new.jpg", "photos/train/stripes")
    >>> first = suspects("photos")[0]
    >>> first.file.name, first.label, first.suggested
    ('new.jpg', 'stripes', 'rings')
    """
    given = partly_labelled(data, labels, ReadingOptions())
    return _warning(
        finish_for_caller(suspecting(given, chosen_settings(settings, changes), cache), watch)
    )


Table = TypeVar("Table", SuggestedTable, SuspectTable)


def _warning(table: Table) -> Table:
    for line in (*(f"Left out {entry}" for entry in table.rejected), *table.warnings):
        warnings.warn(line, stacklevel=3)
    return table

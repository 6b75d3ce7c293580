"""Edits of a catalogue's marks. They change no label, so its source stays what it was."""

from dataclasses import replace
from functools import lru_cache

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.sample_edits import each_part, each_sample
from llmm_core.data.dataset import Splits
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Marks


def marks_on(catalogue: Catalogue, file: Source | None) -> Marks | None:
    """Those of one image or, with no `file`, those at the same place in all."""
    if file is None:
        return catalogue.splits.train.shared_marks
    entry = catalogue.by_file.get(file)
    return entry.sample.marks if entry else None


def marked(catalogue: Catalogue, file: Source | None, marks: Marks | None) -> Catalogue:
    """With `marks` in the place of `marks_on`."""
    splits = catalogue.splits
    if file is None:
        splits = replace(splits, train=replace(splits.train, shared_marks=marks))
    else:
        splits = each_sample(splits, lambda s: replace(s, marks=marks) if s.source == file else s)
    return replace(catalogue, splits=splits)


def without_marks(splits: Splits) -> Splits:
    splits = each_sample(splits, lambda s: replace(s, marks=None) if s.marks else s)
    return each_part(splits, lambda part: replace(part, shared_marks=None))


@lru_cache(16)
def differ_only_in_marks(one: Catalogue, other: Catalogue) -> bool:
    if not any(part.has_marks for each in (one, other) for part in each.parts.values()):
        return False
    return without_marks(one.splits) == without_marks(other.splits)

"""What to know about a data set before trusting a figure that was measured on it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.audit.border import border_warnings
from llmm_core.data.audit.duplicates import Copies, Likeness, copies_in
from llmm_core.data.audit.layouts import layout_notes
from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.audit.sharpness import sharpness_warnings
from llmm_core.data.audit.shortcuts import shortcut_warnings
from llmm_core.data.dataset import Dataset, Rejected, Splits
from llmm_core.data.images.source import Source
from llmm_core.data.unlabelled import to_learn_from
from llmm_core.progress import Progress, Work
from llmm_core.wording import listed

_FEW = 5
_PICTURES = "Pictures with duplicates"
_KINDS = {
    Likeness.COPY: "copies",
    Likeness.FRAME: "overlapping views",
    Likeness.BURST: "shots of a burst",
}


@dataclass(frozen=True)
class Duplicates:
    """Files of one picture, one view or one burst, each with its split and its label."""

    files: tuple[Source, ...]
    splits: tuple[str, ...]
    labels: tuple[str, ...]
    #: Whether all are the same byte for byte.
    exact: bool
    marks: Likeness = Likeness.COPY

    @property
    def kind(self) -> str:
        """What users are told that the files are."""
        if self.exact:
            return "identical"
        return " and ".join(name for mark, name in _KINDS.items() if mark in self.marks) or "copies"

    @property
    def across_splits(self) -> bool:
        return len(set(self.splits)) > 1

    @property
    def different_labels(self) -> bool:
        return len(set(self.labels)) > 1


@dataclass(frozen=True)
class Report:
    #: Scanned, and without the files that cannot be read.
    splits: Splits = field(repr=False)
    #: Readable images in all splits, duplicates included.
    images: int
    #: The images of each class or tag, in all splits and in each.
    classes: dict[str, int]
    counts: dict[str, dict[str, int]]
    rejected: tuple[Rejected, ...]
    #: Those that cross a split or differ in their labels come first.
    duplicates: tuple[Duplicates, ...]
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        train, unlabelled = self.splits.train, len(self.splits.unlabelled)
        return {
            "images": self.images,
            "task": self.splits.train.labelling,
            "classes": self.classes,
            "splits": self.counts | ({"unlabelled": unlabelled} if unlabelled else {}),
            "reading": train.reading and {"labels": train.kind, **train.reading.as_json()},
            "rejected": [entry.as_json() for entry in self.rejected],
            "duplicates": [[str(file) for file in group.files] for group in self.duplicates],
            "duplicate_kinds": [group.kind for group in self.duplicates],
            # Positions in "duplicates".
            "duplicates_across_splits": [
                at for at, group in enumerate(self.duplicates) if group.across_splits
            ],
            "duplicates_with_different_labels": [
                at for at, group in enumerate(self.duplicates) if group.different_labels
            ],
            "warnings": list(self.warnings),
        }


def check(
    splits: Splits, cache: Cache, search: Callable[[Dataset], Copies] | None = None
) -> Work[Report]:
    """Scan every split, and look for what would make a result wrong or too good."""
    if not splits.train and splits.unlabelled and not splits.test:
        return _without_labels((yield from check(to_learn_from(splits, ""), cache, search)))
    splits = yield from scan_splits(splits, cache)
    yield Progress("Looking for duplicates", 0, 0)
    parts = splits.parts
    everything = _everything(splits)
    copies = search(everything) if search else copies_in(everything, cache=cache)
    warnings = [*_class_warnings(parts), *data_warnings(splits, copies)]
    warnings += yield from sharpness_warnings(everything, cache)
    return Report(
        splits,
        len(everything),
        _class_counts(everything),
        {role: _class_counts(part) for role, part in parts.items()},
        everything.rejected,
        tuple(_duplicates(splits, copies)),
        (*warnings, *layout_notes(everything.facts)),
    )


def _without_labels(report: Report) -> Report:
    """The report on unsorted images, from that on the same images as one class."""
    train = report.splits.train
    reading = train.reading and replace(train.reading, unlabelled=tuple(train.files))
    splits = Splits(replace(train, samples=(), classes=(), reading=reading))
    of_classes = set(_class_warnings(report.splits.parts))
    warnings = ("No image has a label yet.", *(w for w in report.warnings if w not in of_classes))
    return replace(report, splits=splits, classes={}, counts={}, warnings=warnings)


def data_warnings(splits: Splits, copies: Copies) -> list[str]:
    """The assumptions, leaks and shortcuts of scanned data.

    `copies` are those of all its parts in a row.
    """
    everything = _everything(splits)
    return [
        *splits.warnings,
        *_leak_warnings(splits.parts, _duplicates(splits, copies), copies),
        *shortcut_warnings(everything),
        *border_warnings(everything),
    ]


def _everything(splits: Splits) -> Dataset:
    everything = Dataset.joined(*splits.parts.values())
    return replace(everything, labelling="tags") if everything.has_boxes else everything


def _duplicates(splits: Splits, copies: Copies) -> list[Duplicates]:
    samples = [sample for part in splits.parts.values() for sample in part.samples]
    roles = [role for role, part in splits.parts.items() for _ in part.samples]
    duplicates = [
        Duplicates(
            tuple(samples[at].source for at in group),
            tuple(roles[at] for at in group),
            tuple(samples[at].label for at in group),
            exact=len({samples[at].key for at in group}) == 1,
            marks=Likeness(int(np.bitwise_or.reduce(copies.marks[group]))),
        )
        for group in copies.groups
    ]
    return sorted(
        duplicates, key=lambda group: (not group.across_splits, not group.different_labels)
    )


def _class_counts(dataset: Dataset) -> dict[str, int]:
    counts = Counter(label for sample in dataset.samples for label in sample.labels)
    return {name: counts[name] for name in dataset.classes}


def _class_warnings(parts: dict[str, Dataset]) -> Iterator[str]:
    if parts.get("test") and not (parts["train"] or parts["train"].rejected):
        yield "There are no training images. This data can test a model, but cannot train one."
        return
    counts = _class_counts(parts["train"])
    present = [name for name, count in counts.items() if count]
    # Good parts alone are enough to find defects, of whatever kinds the test images show.
    only_good = [name.casefold() for name in present] == ["good"]
    if parts["train"].labelling == "classes" and len(present) < 2 and not only_good:
        yield (
            "Training needs readable images of at least two classes. Only a model that finds "
            "defects can learn from one."
        )
    if few := [name for name, count in counts.items() if count < _FEW]:
        yield f"Fewer than {_FEW} training images show {listed(few)}."
    for role, part in parts.items():
        unknown = [name for name in part.classes if name not in counts]
        if unknown and not only_good:
            yield f"The {role} data has classes that the training data lacks: {listed(unknown)}."


def _leak_warnings(
    parts: dict[str, Dataset], duplicates: list[Duplicates], copies: Copies
) -> Iterator[str]:
    crossing = Counter(_what(group) for group in duplicates if group.across_splits)
    for what, count in crossing.items():
        yield (
            f"{what} in more than one split make the results optimistic: {count}. The model is "
            "then tested on what it has already seen."
        )
    # Another view or moment may rightly have another label.
    if torn := sum(group.different_labels and _what(group) == _PICTURES for group in duplicates):
        yield f"Pictures whose duplicates have different labels: {torn}."
    groups = Counter(g for part in parts.values() for g in {s.group for s in part.samples} if g)
    if shared := sorted(group for group, count in groups.items() if count > 1):
        yield (
            f"Groups in more than one split make the results optimistic: {listed(shared)}. Keep "
            "all images of a group either in the training data or in the test data."
        )
    # Of images in a group, such as a recording, it is known already which belong together.
    samples = (sample for part in parts.values() for sample in part.samples)
    copies = copies.subset(at for at, sample in enumerate(samples) if sample.group is None)
    if look_alikes := copies.count(Likeness.LOOK_ALIKE):
        yield (
            f"{look_alikes} images look alike, as from a fixed camera, and only the most similar "
            "ones count as duplicates. If several show the same object, give them the same value "
            "in the column 'group' of a table of labels."
        )
    if cut := copies.count(Likeness.CUT):
        yield (
            f"{cut} images overlap in one chain, as the frames of one video do. Similar frames can "
            "therefore be in both training and testing, so the results will look too good. Test on "
            "another video."
        )


def _what(group: Duplicates) -> str:
    if group.exact or not group.marks & (Likeness.BURST | Likeness.FRAME):
        return _PICTURES
    return "Bursts with shots" if Likeness.BURST in group.marks else "Scenes with overlapping views"

"""The labelled images as the user has arranged them. An edit makes a new one; no file changes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from classifire.workspace.project.before_boxes import BeforeBoxes
from classifire.workspace.project.sample_edits import (
    each_sample,
    reboxed,
    refiled_sample,
    renamed,
    same_picture,
    untagged,
)
from llmm_core.data.dataset import Box, Dataset, Facts, Labelling, Rejected, Sample, Splits
from llmm_core.data.images.source import Source
from llmm_core.data.names import plain_name, spelled_like
from llmm_core.errors import InputError

ROLES = ("train", "validation", "test")


class Entry(NamedTuple):
    role: str
    sample: Sample

    @property
    def source(self) -> Source:
        return self.sample.source


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Scanned images by role. Two are the same data only if they are the same object."""

    splits: Splits
    #: Where it was read from, for as long as nothing has been edited.
    source: Path | None = None
    test_source: Path | None = None
    #: The seed with which release 0.2 held out the test images, if the user gave none.
    held_out_seed: int | None = None
    before_boxes: BeforeBoxes | None = None

    def __post_init__(self) -> None:
        # Now, since large catalogues are mostly made off the window's thread.
        _ = self.by_file, self.by_label

    @property
    def labelling(self) -> Labelling:
        return self.splits.train.labelling

    @cached_property
    def parts(self) -> dict[str, Dataset]:
        return self.splits.parts

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts.values() for name in part.classes))

    @cached_property
    def entries(self) -> list[Entry]:
        return [Entry(role, sample) for role, part in self.parts.items() for sample in part.samples]

    @cached_property
    def wide_facts(self) -> list[Facts]:
        """Of the training images of more than 8 bits, which share their levels."""
        return [s.facts for s in self.splits.train.samples if s.facts and s.facts.ranges]

    @cached_property
    def by_file(self) -> dict[Source, Entry]:
        return {entry.sample.source: entry for entry in self.entries}

    @cached_property
    def by_label(self) -> dict[str, list[Entry]]:
        """For every class, and under "" those without a tag."""
        groups: dict[str, list[Entry]] = {name: [] for name in self.classes}
        for entry in self.entries:
            for name in entry.sample.labels or ("",):
                groups.setdefault(name, []).append(entry)
        return groups

    @property
    def first_file(self) -> Source:
        return next(filter(None, self.by_label.values()))[0].source

    @cached_property
    def box_classes(self) -> tuple[str, ...]:
        return tuple(sorted({box.label for _, sample in self.entries for box in sample.boxes}))

    @property
    def has_boxes(self) -> bool:
        """To learn from. Crops may have test images with boxes all the same."""
        return self.labelling == "tags" and bool(self.box_classes)

    @property
    def rejected(self) -> list[Rejected]:
        return [entry for part in self.parts.values() for entry in part.rejected]

    def labelled(self, files: Collection[Source], name: str, present: bool = True) -> "Catalogue":
        """Give `files` the class `name` or, with tags, add or remove that tag."""
        return self._with(
            Entry(
                role, self._relabelled(sample, name, present) if sample.source in files else sample
            )
            for role, sample in self.entries
        )

    def _relabelled(self, sample: Sample, name: str, present: bool) -> Sample:
        if self.labelling == "classes":
            return replace(sample, labels=(name,))
        if not present:
            return untagged(sample, name)
        undecided = tuple(tag for tag in sample.undecided if tag != name)
        return replace(sample, labels=tuple(sorted({*sample.labels, name})), undecided=undecided)

    def boxed(self, file: Source, boxes: Iterable[Box]) -> "Catalogue":
        """With other boxes on one image. Classes become tags, until the last box has gone.

        An image that loses its last box gets back the labels that it had before its first.
        """
        role, old = self.by_file[file]
        new = reboxed(old, [replace(box, label=self._spelled(box.label)) for box in boxes])
        before = self.before_boxes
        if not old.boxes:
            before = before or BeforeBoxes(self.labelling)
            before = before if file in before.samples else before.noting(old)
        elif before and not new.boxes:
            new = before.restored(new)
        splits = self.splits
        if self.parts[role].labelling == "classes":
            splits = Splits(**{role: part.labelled_as("tags") for role, part in self.parts.items()})
        entries = [Entry(role, new if s.source == file else s) for role, s in self.entries]
        used = {name for _, sample in entries for name in sample.labels + sample.undecided}
        unused = {*old.labels, *old.undecided} - used
        return replace(self, splits=splits, before_boxes=before)._with(
            entries, lambda names: [*(name for name in names if name not in unused), *sorted(used)]
        )

    def renamed(self, old: str, new: str) -> "Catalogue":
        """Rename a class. If the new name is taken, the two merge."""
        if new not in self.classes:
            new = spelled_like(new, (name for name in self.classes if name != old))
        names = {old: new}
        entries = (Entry(role, renamed(sample, names)) for role, sample in self.entries)
        base = self._remembering(lambda sample: renamed(sample, names))
        return base._with(entries, lambda classes: [names.get(name, name) for name in classes])

    def with_class(self, name: str) -> "Catalogue":
        if self._spelled(name) in self.classes:
            raise InputError(f"There is a class {name!r} already.")
        return self._with(self.entries, lambda names: [*names, name])

    def without_class(self, name: str) -> "Catalogue":
        """Drop a class with its images, or a tag from all images.

        Images that are not boxed yet go with it, or they would turn into background.
        """
        entries = []
        for role, sample in self.entries:
            rest = untagged(sample, name)
            if sample.boxes and not rest.boxes and self.before_boxes:
                sample = self.before_boxes.restored(rest)
                rest = untagged(sample, name)
            is_its_class = self.labelling == "classes" or (self.has_boxes and not sample.boxes)
            if not (is_its_class and sample.labels == (name,)):
                entries.append(Entry(role, rest))
        base = self._remembering(lambda sample: untagged(sample, name))
        return base._with(entries, lambda names: [n for n in names if n != name])

    def without(self, files: Collection[Source]) -> "Catalogue":
        return self._with(entry for entry in self.entries if entry.sample.source not in files)

    def moved(self, files: Collection[Source], role: str) -> "Catalogue":
        """The rest of their groups, such as the other frames of a recording, go with them."""
        base = self.as_given() if role == "test" else self
        groups = {sample.group for _, sample in base.entries if sample.source in files} - {None}
        return base._with(
            Entry(role if sample.source in files or sample.group in groups else old, sample)
            for old, sample in base.entries
        )

    def added(self, samples: Iterable[Sample]) -> "Catalogue":
        """With scanned `samples` to train on. One that is there already only gets the label."""
        samples, entries = list(samples), []
        names = {name: self._spelled(name) for name in {n for s in samples for n in s.labels}}
        respelled = any(name != spelled for name, spelled in names.items())
        new = {own.source: renamed(own, names) if respelled else own for own in samples}
        for entry in self.entries:
            given = new.get(entry.sample.source)
            for name in given.labels if given else ():
                entry = Entry(entry.role, self._relabelled(entry.sample, name, True))
            entries.append(entry)
        fresh = [Entry("train", sample) for file, sample in new.items() if file not in self.by_file]
        return self._with(entries + fresh)

    def without_test(self) -> "Catalogue":
        """With the test images among those to train on."""
        entries = (Entry("train" if role == "test" else role, s) for role, s in self.entries)
        return replace(self._with(entries), held_out_seed=None)

    def as_given(self) -> "Catalogue":
        """With no test images but those that the user has chosen."""
        return self if self.held_out_seed is None else self.without_test()

    def with_test(self, test: Dataset) -> "Catalogue":
        base = self.as_given()
        names = {name: self._spelled(name) for name in test.classes}
        samples = tuple(renamed(sample, names) for sample in test.samples)
        test = replace(test, samples=samples, classes=tuple(dict.fromkeys(names.values())))
        splits = replace(
            base.splits, test=test if test.has_boxes else test.labelled_as(self.labelling)
        )
        return replace(base, splits=splits, test_source=test.origin if base.source else None)

    def refiled(self, found: Mapping[Source, Sample]) -> "Catalogue":
        """The same labels and pictures, for files that may have moved: see `refiled_sample`."""
        splits = each_sample(self.splits, partial(refiled_sample, found=found))
        if all(old == new.source for old, new in found.items()):
            return replace(self, splits=splits)
        base = self._remembering(lambda sample: refiled_sample(sample, found))
        return replace(base, splits=splits, source=None, test_source=None)

    def with_new_pixels(self, found: Mapping[Source, Sample]) -> "Catalogue":
        """The same labels for the pictures that the files hold now. If none differs, itself."""
        facts = {
            file: new.facts
            for file, new in found.items()
            if file in self.by_file and not same_picture(new, self.by_file[file].sample)
        }
        if not facts:
            return self
        splits = each_sample(self.splits, lambda s: replace(s, facts=facts.get(s.source, s.facts)))
        return replace(self, splits=splits)

    def _spelled(self, name: str) -> str:
        return name if name in self.classes else spelled_like(name, self.classes)

    def _remembering(self, change: Callable[[Sample], Sample]) -> "Catalogue":
        """With the same `change` to the labels that boxes have displaced."""
        if self.before_boxes is None:
            return self
        samples = {new.source: new for new in map(change, self.before_boxes.samples.values())}
        return replace(self, before_boxes=replace(self.before_boxes, samples=samples))

    def _with(
        self,
        entries: Iterable[Entry],
        change_classes: Callable[[Iterable[str]], Iterable[str]] = list,
    ) -> "Catalogue":
        samples: dict[str, list[Sample]] = {role: [] for role in ROLES}
        for role, sample in entries:
            samples[role].append(sample)
        # A model that was opened and measured has only test images.
        if not (samples["train"] or (samples["test"] and not self.splits.train)):
            raise InputError("That would leave no image to train on.")
        parts = {}
        for role, own in samples.items():
            if own or role == "train":
                old = self.parts.get(role, replace(self.splits.train, rejected=()))
                used = sorted({name for sample in own for name in sample.labels})
                names = list(dict.fromkeys([*change_classes(old.classes), *used]))
                # As a table is read, so that a copied command gives the same figures.
                classes = names if self.labelling == "tags" else sorted(names)
                parts[role] = replace(old, samples=tuple(own), classes=tuple(classes))
        splits, before = Splits(**parts), self.before_boxes
        if before and before.has_ended(splits):
            splits, before = before.given_back(splits), None
        return Catalogue(splits, held_out_seed=self.held_out_seed, before_boxes=before)


def checked_name(text: str) -> str:
    """Raises `InputError` for a name that a table of labels could not hold."""
    name = plain_name(text)
    if not name or ";" in name:
        raise InputError("A class needs a name, without a semicolon.")
    return name

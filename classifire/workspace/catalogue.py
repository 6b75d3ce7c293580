"""The labelled images as the user has arranged them. An edit makes a new one; no file changes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from llmm_core.data.dataset import Box, Dataset, Rejected, Sample, Splits, Task
from llmm_core.errors import InputError

ROLES = ("train", "validation", "test")


class Entry(NamedTuple):
    role: str
    sample: Sample

    @property
    def file(self) -> Path:
        return self.sample.file


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Surveyed images by role. Two are the same data only if they are the same object."""

    splits: Splits
    #: Where it was read from, for as long as nothing has been edited.
    source: Path | None = None
    test_source: Path | None = None
    #: The seed with which the test images were held out, if none were given.
    held_out_seed: int | None = None

    def __post_init__(self) -> None:
        # Now, since large catalogues are mostly made off the window's thread.
        _ = self.by_file, self.by_label

    @property
    def task(self) -> Task:
        return self.splits.train.task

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
    def by_file(self) -> dict[Path, Entry]:
        return {entry.sample.file: entry for entry in self.entries}

    @cached_property
    def by_label(self) -> dict[str, list[Entry]]:
        """For every class, and under "" those without a tag."""
        groups: dict[str, list[Entry]] = {name: [] for name in self.classes}
        for entry in self.entries:
            for name in entry.sample.labels or ("",):
                groups.setdefault(name, []).append(entry)
        return groups

    @property
    def first_file(self) -> Path:
        return next(filter(None, self.by_label.values()))[0].file

    @cached_property
    def box_classes(self) -> tuple[str, ...]:
        return tuple(sorted({box.label for _, sample in self.entries for box in sample.boxes}))

    @property
    def has_boxes(self) -> bool:
        """To learn from. Crops may have test images with boxes all the same."""
        return self.task == "tags" and bool(self.box_classes)

    @property
    def rejected(self) -> list[Rejected]:
        return [entry for part in self.parts.values() for entry in part.rejected]

    def labelled(self, files: Collection[Path], name: str, present: bool = True) -> "Catalogue":
        """Give `files` the class `name` or, with tags, add or remove that tag."""
        return self._with(
            Entry(role, self._relabelled(sample, name, present) if sample.file in files else sample)
            for role, sample in self.entries
        )

    def _relabelled(self, sample: Sample, name: str, present: bool) -> Sample:
        if self.task == "classes":
            return replace(sample, labels=(name,))
        labels = {*sample.labels, name} if present else set(sample.labels) - {name}
        return replace(
            sample,
            labels=tuple(sorted(labels)),
            undecided=tuple(tag for tag in sample.undecided if tag != name),
            boxes=tuple(box for box in sample.boxes if present or box.label != name),
        )

    def boxed(self, file: Path, boxes: Iterable[Box]) -> "Catalogue":
        """With other boxes on one image. Classes become tags, and one that is left unused goes."""
        tagged = self.splits
        if self.parts[self.by_file[file].role].task == "classes":
            tagged = Splits(**{role: part.for_task("tags") for role, part in self.parts.items()})
        entries = [
            Entry(role, sample.with_boxes(boxes) if sample.file == file else sample)
            for role, sample in self.entries
        ]
        used = {name for _, sample in entries for name in sample.labels + sample.undecided}
        return replace(self, splits=tagged)._with(
            entries, lambda names: [*(name for name in names if name in used), *sorted(used)]
        )

    def renamed(self, old: str, new: str) -> "Catalogue":
        """Rename a class. If the new name is taken, the two merge."""

        def rename(sample: Sample) -> Sample:
            labels = {new if name == old else name for name in sample.labels}
            undecided = {new if name == old else name for name in sample.undecided}
            # Only a label that has lost a box is both present and undecided.
            unboxed = sample.unboxed if sample.boxes else ()
            undecided -= labels - {new if name == old else name for name in unboxed}
            boxes = tuple(replace(b, label=new) if b.label == old else b for b in sample.boxes)
            return replace(
                sample,
                labels=tuple(sorted(labels)),
                undecided=tuple(sorted(undecided)),
                boxes=boxes,
            )

        entries = (Entry(role, rename(sample)) for role, sample in self.entries)
        return self._with(entries, lambda names: [new if n == old else n for n in names])

    def with_class(self, name: str) -> "Catalogue":
        if name in self.classes:
            raise InputError(f"There is a class {name!r} already.")
        return self._with(self.entries, lambda names: [*names, name])

    def without_class(self, name: str) -> "Catalogue":
        """Drop a class with its images, or a tag from all images.

        Images that are not boxed yet go with it, or they would turn into background.
        """
        plain = self.labelled(self.by_file, name, False) if self.task == "tags" else self
        gone = {
            sample.file
            for _, sample in self.entries
            if sample.labels == (name,)
            and (self.task == "classes" or (self.has_boxes and not sample.boxes))
        }
        entries = (entry for entry in plain.entries if entry.sample.file not in gone)
        return self._with(entries, lambda names: [n for n in names if n != name])

    def without(self, files: Collection[Path]) -> "Catalogue":
        return self._with(entry for entry in self.entries if entry.sample.file not in files)

    def moved(self, files: Collection[Path], role: str) -> "Catalogue":
        return self._with(
            entry._replace(role=role) if entry.sample.file in files else entry
            for entry in self.entries
        )

    def added(self, samples: Iterable[Sample]) -> "Catalogue":
        """With surveyed `samples` to train on. One that is there already only gets the label."""
        new, entries = {sample.file: sample for sample in samples}, []
        for role, sample in self.entries:
            for name in new[sample.file].labels if sample.file in new else ():
                sample = self._relabelled(sample, name, True)
            entries.append(Entry(role, sample))
        fresh = [Entry("train", sample) for file, sample in new.items() if file not in self.by_file]
        return self._with(entries + fresh)

    def without_test(self) -> "Catalogue":
        """With the test images among those to train on."""
        entries = (Entry("train" if role == "test" else role, s) for role, s in self.entries)
        return replace(self._with(entries), held_out_seed=None)

    def with_test(self, test: Dataset) -> "Catalogue":
        """With other test images. Those that had been held out go back to training."""
        base = self
        if self.held_out_seed is not None:
            base = self.without_test()
        splits = replace(base.splits, test=test if test.has_boxes else test.for_task(self.task))
        return Catalogue(splits, base.source, test.source if base.source else None)

    def refiled(self, found: Mapping[Path, Sample]) -> "Catalogue":
        """The same labels for files that have moved or changed: see `refiled`."""
        splits = Splits(**{role: refiled(part, found) for role, part in self.parts.items()})
        if any(old != new.file for old, new in found.items()):
            return Catalogue(splits, held_out_seed=self.held_out_seed)
        return replace(self, splits=splits)

    def _with(
        self,
        entries: Iterable[Entry],
        change_classes: Callable[[Iterable[str]], Iterable[str]] = list,
    ) -> "Catalogue":
        samples: dict[str, list[Sample]] = {role: [] for role in ROLES}
        for role, sample in entries:
            samples[role].append(sample)
        if not samples["train"]:
            raise InputError("That would leave no image to train on.")
        parts = {}
        for role, own in samples.items():
            if own:
                old = self.parts.get(role, replace(self.splits.train, rejected=()))
                used = sorted({name for sample in own for name in sample.labels})
                names = list(dict.fromkeys([*change_classes(old.classes), *used]))
                # As a table is read, so that a copied command gives the same figures.
                classes = names if self.task == "tags" else sorted(names)
                parts[role] = replace(old, samples=tuple(own), classes=tuple(classes))
        return Catalogue(Splits(**parts), held_out_seed=self.held_out_seed)


def refiled(data: Dataset, found: Mapping[Path, Sample]) -> Dataset:
    """`data` with each file and its facts taken from the sample that was `found` for it."""
    samples = (
        replace(sample, file=new.file, facts=new.facts)
        if (new := found.get(sample.file))
        else sample
        for sample in data.samples
    )
    return replace(data, samples=tuple(samples))


def class_name(typed: str) -> str:
    """Raises `InputError` for a name that a table of labels could not hold."""
    name = " ".join(typed.split())
    if not name or ";" in name:
        raise InputError("A class needs a name, without a semicolon.")
    return name

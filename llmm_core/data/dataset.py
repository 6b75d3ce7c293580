"""What is known about a set of images, without their pixels."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from llmm_core.data.images.exif import Shot
from llmm_core.data.images.ranges import Range
from llmm_core.data.images.source import Source
from llmm_core.data.images.stacks import Layout
from llmm_core.data.marks.marks import Marks
from llmm_core.data.reading import Reading
from llmm_core.errors import InputError
from llmm_core.wording import listed

#: One class an image, or any number of tags.
Labelling: TypeAlias = Literal["classes", "tags"]


@dataclass(frozen=True, slots=True)
class Box:
    """An object's place, from the top left, in pixels of the upright original."""

    label: str
    x: float
    y: float
    width: float
    height: float
    difficult: bool = False
    #: Where it was written, such as "boxes.csv, line 7", for messages.
    origin: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Facts:
    """What one look at a file tells: see `scan`."""

    digest: str
    width: int
    height: int
    grey: bool
    #: For finding copies and bursts. Projects do not save them, and scan again when opened.
    thumbnail: bytes = field(default=b"", repr=False)
    shot: Shot | None = None
    #: Of each channel, in an image of more than 8 bits.
    ranges: tuple[Range, ...] = ()
    layout: Layout = Layout.PLAIN

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True, slots=True)
class Sample:
    """One image: with one label among classes, with any number among tags."""

    source: Source
    labels: tuple[str, ...]
    #: Tags that count neither as present nor as absent, such as VOC's difficult objects.
    #: One that is among the `labels` too is present, but has lost a box: see `unboxed`.
    undecided: tuple[str, ...] = ()
    #: Images of one group always stay on one side of a split.
    group: str | None = None
    boxes: tuple[Box, ...] = ()
    facts: Facts | None = None
    #: The (width, height) that its annotation states, until `scan` has fitted the boxes to it.
    stated_size: tuple[float, float] | None = field(default=None, compare=False, repr=False)
    #: What the user has painted on this image.
    marks: Marks | None = None

    @property
    def file(self) -> Path:
        """Its source, where only a file will do."""
        if not isinstance(self.source, Path):
            raise InputError(f"{self.source}: is not a file")
        return self.source

    @property
    def scanned(self) -> Facts:
        """Its `facts`, where they must be known."""
        if self.facts is None:
            raise ValueError(f"{self.source} has not been scanned")
        return self.facts

    @property
    def key(self) -> str:
        """Once it is scanned, what identifies its picture."""
        return self.scanned.digest

    @property
    def label(self) -> str:
        """The class, or the tags joined with semicolons."""
        return ";".join(self.labels)

    @property
    def unboxed(self) -> frozenset[str]:
        """Among images with boxes: the labels of which it may show an object that has no box."""
        present, undecided = frozenset(self.labels), frozenset(self.undecided)
        boxed = {box.label for box in self.boxes}
        return (present & undecided) | ((present | undecided) - boxed)

    def with_boxes(self, boxes: Iterable[Box], unboxed: Iterable[str] = ()) -> "Sample":
        """Tagged by `boxes`. Labels that are `unboxed`, or only difficult, are undecided."""
        boxes, unboxed = tuple(boxes), set(unboxed)
        present = {box.label for box in boxes if not box.difficult}
        # Where such objects may be anywhere, a difficult box would claim that they are only there.
        boxes = tuple(box for box in boxes if box.label in present or box.label not in unboxed)
        undecided = unboxed | ({box.label for box in boxes} - present)
        return replace(
            self, boxes=boxes, labels=tuple(sorted(present)), undecided=tuple(sorted(undecided))
        )


@dataclass(frozen=True, slots=True)
class Rejected:
    """A file or row that was left out, and why."""

    source: Source
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"

    def as_json(self) -> dict[str, str]:
        return {"file": str(self.source), "reason": self.reason}


@dataclass(frozen=True)
class Dataset:
    """Labelled images. Data with boxes has tags: the labels of an image's boxes."""

    samples: tuple[Sample, ...] = field(repr=False)
    classes: tuple[str, ...]
    labelling: Labelling = "classes"
    rejected: tuple[Rejected, ...] = ()
    #: The folder or list that it was read from, for messages.
    origin: Path | None = None
    #: How the files at `origin` were understood.
    reading: Reading | None = field(default=None, compare=False, repr=False)
    #: Painted at the same place in all images. Those of the training images hold for new ones too.
    shared_marks: Marks | None = None

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def name(self) -> str:
        """What messages call it."""
        return str(self.origin or "the data")

    @property
    def sources(self) -> list[Source]:
        return [sample.source for sample in self.samples]

    @property
    def files(self) -> list[Path]:
        return [sample.file for sample in self.samples]

    @property
    def facts(self) -> list[Facts]:
        """Of scanned data."""
        return [sample.scanned for sample in self.samples]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(sample.key for sample in self.samples)

    @property
    def has_boxes(self) -> bool:
        return any(sample.boxes for sample in self.samples)

    @cached_property
    def has_marks(self) -> bool:
        return bool(self.shared_marks) or any(sample.marks for sample in self.samples)

    @cached_property
    def marks_key(self) -> Hashable:
        """Of scanned data: equal where marks teach the same. An image's own go with the labels."""
        own = any(sample.marks for sample in self.samples)
        return self.shared_marks, frozenset((s.key, s.labels, s.marks) for s in self.samples if own)

    @property
    def kind(self) -> str:
        """What its labels are, as users are told: classes, tags or boxes."""
        return "boxes" if self.has_boxes else self.labelling

    @property
    def warnings(self) -> tuple[str, ...]:
        """What its reader assumed and passed over."""
        return self.reading.warnings if self.reading else ()

    def subset(self, rows: Iterable[int]) -> "Dataset":
        return replace(self, samples=tuple(self.samples[row] for row in rows))

    def joined(self, *others: "Dataset") -> "Dataset":
        """With the images, classes and left-out files of the `others` after its own."""
        parts = (self, *others)
        return replace(
            self,
            samples=tuple(sample for part in parts for sample in part.samples),
            classes=tuple(dict.fromkeys(name for part in parts for name in part.classes)),
            rejected=tuple(dict.fromkeys(entry for part in parts for entry in part.rejected)),
        )

    def labelled_as(self, labelling: Labelling) -> "Dataset":
        """As a model with that `labelling` sees it. A class can stand as the only tag."""
        if self.labelling == "tags" and labelling == "classes":
            raise InputError(f"{self.name}: has tags or boxes, but the model gives one class")
        return replace(self, labelling=labelling)

    def truth(self, classes: Sequence[str] | None = None) -> np.ndarray:
        """The right answers as (images, questions), matched to `classes` by name.

        Classes ask one question, answered by the class's index. Tags ask
        one a tag, answered by 1, 0, or -1 where it is undecided.
        """
        classes = self.classes if classes is None else classes
        index = {name: at for at, name in enumerate(classes)}
        unknown = sorted({name for s in self.samples for name in s.labels} - index.keys())
        if unknown:
            # A folder of unsorted images is read as one class that has the folder's name.
            advice = ". For images without labels, use predict" * (len(self.classes) == 1)
            raise InputError(
                f"{self.name}: the model has no class {listed(unknown)}, "
                f"only {listed(classes)}{advice}"
            )
        if self.labelling == "classes":
            return np.array([index[s.label] for s in self.samples], np.int64).reshape(-1, 1)
        answers = np.zeros((len(self), len(classes)), np.int64)
        answers[:, [name not in self.classes for name in classes]] = -1
        for row, sample in zip(answers, self.samples, strict=True):
            row[[index[name] for name in sample.undecided if name in index]] = -1
            row[[index[name] for name in sample.labels]] = 1
        return answers


@dataclass(frozen=True)
class Splits:
    """Data divided by its role. The model learns from `train` alone."""

    train: Dataset
    validation: Dataset | None = None
    test: Dataset | None = None

    @classmethod
    def of(cls, data: "Splits | Dataset") -> "Splits":
        """One set of images is all for training."""
        return data if isinstance(data, Splits) else cls(data)

    @property
    def parts(self) -> dict[str, Dataset]:
        """Those that there are, by role."""
        return {role: part for role, part in vars(self).items() if part is not None}

    @property
    def rejected(self) -> tuple[Rejected, ...]:
        return tuple(dict.fromkeys(each for part in self.parts.values() for each in part.rejected))

    @property
    def reading(self) -> Reading | None:
        """The format, what was assumed and what was passed over, if it was read from files."""
        return self.train.reading

    @property
    def unlabelled(self) -> tuple[Path, ...]:
        """The images that lie among the data without a label."""
        readings = [part.reading for part in self.parts.values() if part.reading]
        files = dict.fromkeys(file for reading in readings for file in reading.unlabelled)
        for part in self.parts.values() if files else ():
            for sample in part.samples:
                files.pop(sample.source, None)  # type: ignore[arg-type]
        return tuple(files)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line for part in self.parts.values() for line in part.warnings))

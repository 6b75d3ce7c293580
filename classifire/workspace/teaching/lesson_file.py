"""A recorded lesson's file. It holds its images, and has no way to name any other file."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from classifire.examples.home import made_once
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.own_files import as_file
from classifire.workspace.teaching.lesson import LONGEST_TITLE, Lesson, LessonStep, UnpackedImages
from llmm_core.archive import read_archive, write_archive
from llmm_core.cache import Cache
from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.dataset import Box, Dataset, Labelling, Sample, Splits
from llmm_core.data.images.finding import IMAGE_SUFFIXES
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Marks
from llmm_core.data.names import folder_names
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

FORMAT = 1
#: A lesson is written and read in memory.
MOST_BYTES = 500_000_000
_MOST_TEXT_BYTES = 100_000_000
_NOTE = "These are the images of a lesson. They stay only if a project refers to them.\n"


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class _Sample(_Stored):
    image: NonNegativeInt
    labels: tuple[str, ...]
    undecided: tuple[str, ...]
    #: Only numbered, as its name may be the path of the lecturer's folder.
    group: int | None
    boxes: tuple[tuple[str, float, float, float, float, bool], ...]
    marks: NonNegativeInt | None


class _Part(_Stored):
    labelling: Labelling
    classes: tuple[str, ...]
    samples: tuple[_Sample, ...]
    shared_marks: NonNegativeInt | None


class _Document(_Stored):
    title: str = Field(min_length=1, max_length=LONGEST_TITLE)
    steps: tuple[LessonStep, ...]
    data: dict[str, dict[Literal["train", "validation", "test"], _Part]]
    #: Of each image, the name of its file.
    names: tuple[str, ...]


@dataclass(frozen=True)
class _Contents:
    document: _Document
    images: list[np.ndarray]
    marks: dict[int | None, Marks]


def save_lesson(lesson: Lesson, path: Path) -> None:
    numbers: dict[Source, int] = {}
    groups: dict[str, int] = {}
    painted: dict[Marks, int] = {}

    def numbered(marks: Marks | None) -> int | None:
        return painted.setdefault(marks, len(painted)) if marks else None

    def stored(sample: Sample) -> _Sample:
        return _Sample(
            image=numbers.setdefault(sample.source, len(numbers)),
            labels=sample.labels,
            undecided=sample.undecided,
            group=None if sample.group is None else groups.setdefault(sample.group, len(groups)),
            boxes=tuple((b.label, b.x, b.y, b.width, b.height, b.difficult) for b in sample.boxes),
            marks=numbered(sample.marks),
        )

    def part(data: Dataset) -> _Part:
        samples = tuple(map(stored, data.samples))
        return _Part(
            labelling=data.labelling,
            classes=data.classes,
            samples=samples,
            shared_marks=numbered(data.shared_marks),
        )

    data: dict[str, Any] = {
        name: {role: part(each) for role, each in lesson.data[name].parts.items()}
        for name in dict.fromkeys(step.data for step in lesson.steps)
    }
    files = [Sample(as_file(source), ()).file for source in numbers]
    if (size := sum(file.stat().st_size for file in files)) > MOST_BYTES:
        raise InputError(
            f"{path}: these images take {size / 1e6:,.0f} MB, and a lesson holds up to "
            f"{MOST_BYTES / 1e6:,.0f} MB. Record it on fewer or smaller images."
        )
    names = tuple(file.name for file in files)
    document = _Document(title=lesson.title, steps=lesson.steps, data=data, names=names)
    images = [np.fromfile(file, np.uint8) for file in files]
    marks = [each.tree() for each in painted]
    contents = {"lesson": document.model_dump(mode="json"), "images": images, "marks": marks}
    write_archive(path, "lesson", FORMAT, contents)


def load_lesson(path: Path, cache: Cache) -> Work[Lesson]:
    """Its images are unpacked into a new folder of the user's cache, which no other window uses."""
    if path.is_file() and path.stat().st_size > MOST_BYTES + _MOST_TEXT_BYTES:
        raise InputError(f"{path}: a lesson holds up to {MOST_BYTES / 1e6:,.0f} MB")
    contents = read_archive(path, "lesson", FORMAT, _checked)
    document = contents.document
    if not document.steps:
        raise InputError(f"{path}: this lesson has no steps")
    names = [Path(str(at), _plain(name)) for at, name in enumerate(document.names)]
    home = f"lessons/{secrets.token_hex(8)}"
    folder = yield from made_once(home, _NOTE, partial(_unpack, names, contents.images))
    images, files, data = UnpackedImages(folder), [folder / name for name in names], {}
    for name, parts in document.data.items():
        splits = Splits(
            **{role: _dataset(part, files, contents.marks) for role, part in parts.items()}
        )
        splits = replace(splits, train=replace(splits.train, origin=path))
        splits = yield from scan_splits(splits, cache)
        if not splits.train:
            raise InputError(f"{path}: this lesson has no training image that can be read")
        data[name] = Catalogue(splits)
    return Lesson(document.title, document.steps, data, path, images)


def _checked(tree: Mapping[str, Any]) -> _Contents:
    try:
        document, images = _Document.model_validate(tree["lesson"]), list(tree["images"])
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    # An array that is listed many times would unpack to more than the file holds.
    if len({id(image) for image in images if image.dtype == np.uint8}) != len(document.names):
        raise ValueError("its images do not match their names")
    if any("train" not in document.data.get(step.data, ()) for step in document.steps):
        raise ValueError("a step has no training images")
    for part in (part for parts in document.data.values() for part in parts.values()):
        if len(set(part.classes)) < len(part.classes):
            raise ValueError("it names a class twice")
        for sample in part.samples:
            named = {*sample.labels, *sample.undecided, *(box[0] for box in sample.boxes)}
            one_class = part.labelling == "tags" or len(sample.labels) == 1
            if sample.image >= len(images) or not named <= set(part.classes) or not one_class:
                raise ValueError("an image's labels do not fit its classes")
    return _Contents(document, images, dict(enumerate(map(Marks.from_tree, tree["marks"]))))


def _plain(name: str) -> str:
    """One file's name, of an image and never of a program, whatever the lesson calls it."""
    stem, _, ending = name.rpartition(".")
    suffix = f".{ending}" if f".{ending}".lower() in IMAGE_SUFFIXES else ".image"
    return folder_names([stem])[stem] + suffix


def _unpack(names: list[Path], images: list[np.ndarray], folder: Path) -> Work[None]:
    for done, (name, image) in enumerate(zip(names, images, strict=False), 1):
        (folder / name).parent.mkdir()
        image.tofile(folder / name)
        yield Progress("Unpacking the lesson", done, len(names))


def _dataset(part: _Part, files: list[Path], marks: Mapping[int | None, Marks]) -> Dataset:
    samples = tuple(
        Sample(
            files[each.image],
            each.labels,
            each.undecided,
            None if each.group is None else f"group {each.group + 1}",
            tuple(Box(*box) for box in each.boxes),
            marks=marks.get(each.marks),
        )
        for each in part.samples
    )
    return Dataset(samples, part.classes, part.labelling, shared_marks=marks.get(part.shared_marks))

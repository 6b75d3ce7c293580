"""The project file. `docs/projects.md` describes it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from classifire.workspace.documents.migration import project_in_format_2
from classifire.workspace.documents.stored_frames import frame_name, is_there, source_at
from classifire.workspace.documents.stored_pile import pile_from, pile_tree
from classifire.workspace.documents.stored_reading import reading_from, reading_tree
from classifire.workspace.project.before_boxes import BeforeBoxes
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.curve import COLUMNS, Curve
from classifire.workspace.project.own_files import Pasted
from classifire.workspace.project.project import Project, Result
from llmm_core.archive import read_archive, write_archive
from llmm_core.data.dataset import Box, Dataset, Facts, Rejected, Sample, Splits
from llmm_core.data.frames import VideoFrame
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Marks
from llmm_core.experiments.rows import Row
from llmm_core.experiments.runs import Run
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings
from llmm_core.task.storage import predictor_from, predictor_tree

FORMAT = 2
_FILES_PROBED = 50


def save_project(project: Project, path: Path) -> None:
    """Atomically: a crash or a full disk leaves the earlier file as it was."""
    write_archive(path, "project", FORMAT, _Writer(path.absolute().parent).tree(project))


def load_project(path: Path) -> Project:
    """Raises `InputError` if the file is damaged or from a newer release. No image is read."""
    return read_archive(path, "project", FORMAT, partial(_read, folder=path.absolute().parent))


class _Writer:
    """Writes each image and each arrangement of them once, however many runs refer to it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._images: dict[tuple[Source, Facts], int] = {}
        self._pasted: dict[Pasted, int] = {}
        self._marks: dict[Marks, int] = {}
        self._catalogues: dict[Catalogue, int] = {}

    def tree(self, project: Project) -> dict[str, Any]:
        data = self._catalogue_number(project.catalogue)
        runs = [self._result(result, project.named_model(result)) for result in project.results]
        arrangements = [self._catalogue(catalogue) for catalogue in self._catalogues]
        return {
            "name": project.name,
            "folder": str(self._folder),
            "settings": project.settings.model_dump(mode="json"),
            "data": data,
            "runs": runs,
            "current": project.current and project.current.number,
            "sweep": [
                vars(row) | {"settings": row.settings.model_dump(mode="json"), "run": None}
                for row in project.sweep
            ],
            "new_images": [self._name(file) for file in project.new_images],
            "reviewed": [self._name(file) for file in sorted(project.reviewed, key=str)],
            "pile": pile_tree(project.pile, self._name),
            "watched": project.watched and str(project.watched),
            "arrangements": arrangements,
            "images": [
                [self._name(file), f.digest, f.width, f.height, f.grey] for file, f in self._images
            ],
            "marks": [marks.tree() for marks in self._marks],
            # Last, when all that names a picture has been written.
            "pasted": [np.frombuffer(picture.image, np.uint8) for picture in self._pasted],
        }

    def _name(self, file: Source | None) -> str | int | None:
        """A file's path, or a pasted picture's number."""
        if isinstance(file, Pasted):
            return self._pasted.setdefault(file, len(self._pasted))
        if isinstance(file, VideoFrame):
            return frame_name(self._name(file.video), file)
        if not isinstance(file, Path):
            return None
        try:
            return os.path.relpath(file, self._folder).replace(os.sep, "/")
        except ValueError:  # On Windows it may lie on another drive.
            return file.absolute().as_posix()

    def _catalogue_number(self, catalogue: Catalogue | None) -> int | None:
        if catalogue is None:
            return None
        return self._catalogues.setdefault(catalogue, len(self._catalogues))

    def _catalogue(self, catalogue: Catalogue) -> dict[str, Any]:
        return {
            "splits": {role: self._dataset(part) for role, part in catalogue.parts.items()},
            "readings": self._readings(catalogue),
            "source": self._name(catalogue.source),
            "test_source": self._name(catalogue.test_source),
            "held_out_seed": catalogue.held_out_seed,
            "before_boxes": catalogue.before_boxes and self._before_boxes(catalogue.before_boxes),
        }

    def _readings(self, catalogue: Catalogue) -> dict[str, Any]:
        """The splits of one folder share their unlabelled images, which are written once."""
        return {
            role: reading_tree(
                part.reading if role == "train" else replace(part.reading, unlabelled=()),
                self._name,
            )
            for role, part in catalogue.parts.items()
            if part.reading
        }

    def _before_boxes(self, before: BeforeBoxes) -> dict[str, Any]:
        return {
            "data": self._dataset(Dataset(tuple(before.samples.values()), (), before.labelling)),
            "settings": before.settings and before.settings.model_dump(mode="json"),
        }

    def _dataset(self, data: Dataset) -> dict[str, Any]:
        samples = [
            [
                self._images.setdefault((sample.source, sample.scanned), len(self._images)),
                *(sample.labels, sample.undecided, sample.group),
                [[b.label, b.x, b.y, b.width, b.height, b.difficult] for b in sample.boxes],
            ]
            for sample in data.samples
        ]
        return {
            "task": data.labelling,
            "classes": data.classes,
            "samples": samples,
            "rejected": [[self._name(entry.source), entry.reason] for entry in data.rejected],
            "source": self._name(data.origin),
            "marks": [
                [row, self._marks_number(sample.marks)]
                for row, sample in enumerate(data.samples)
                if sample.marks
            ],
            "shared_marks": data.shared_marks and self._marks_number(data.shared_marks),
        }

    def _marks_number(self, marks: Marks) -> int:
        return self._marks.setdefault(marks, len(self._marks))

    def _result(self, result: Result, model: Predictor) -> dict[str, Any]:
        return {
            "number": result.number,
            "record": result.run.as_json(),
            "settings": result.settings.model_dump(mode="json"),
            "model": predictor_tree(model),
            "baseline": result.baseline and predictor_tree(result.baseline),
            "data": self._catalogue_number(result.catalogue),
            "evaluations": {
                name: self._evaluation(each.as_given or each)
                for name, each in result.evaluations.items()
            },
            "curve": {"table": result.curve.table, "events": result.curve.events},
            "remark": result.remark,
            "warnings": result.warnings,
            "origin": result.origin,
        }

    def _evaluation(self, whole: Evaluation) -> dict[str, Any]:
        return {
            "kind": type(whole).__name__,
            "data": self._dataset(whole.data),
            "seen": [bool(mark) for mark in whole.seen],
            "own": whole.tree(),
        }


def _read(tree: Mapping[str, Any], folder: Path) -> Project:
    tree = project_in_format_2(tree) if tree["format"] == 1 else tree
    reader = _Reader(tree, folder)
    results = {int(stored["number"]): reader.result(stored) for stored in tree["runs"]}
    sweep = (
        Row(
            row["changes"],
            Settings.model_validate(row["settings"]),
            row["key"],
            row["metrics"],
            row["status"],
        )
        for row in tree["sweep"]
    )
    return Project(
        str(tree["name"]),
        reader.catalogue(tree["data"]),
        Settings.model_validate(tree["settings"]),
        tuple(results.values()),
        results.get(tree["current"]),
        tuple(sweep),
        tuple(map(reader.file, tree["new_images"])),
        frozenset(map(reader.file, tree["reviewed"])),
        pile=pile_from(tree.get("pile"), reader.path_maker),
        watched=Path(watched) if (watched := tree.get("watched")) else None,
    )


class _Reader:
    def __init__(self, tree: Mapping[str, Any], folder: Path) -> None:
        images = tree["images"]
        self._folders = folders = folder, Path(tree["folder"])
        self._folder = _base([image[0] for image in images], folders)
        self._labelled = {image[0] for image in images}
        self._folder_of_new = _base(tree["new_images"], folders)
        self._pasted = [Pasted.of(png.tobytes()) for png in tree["pasted"]]
        self._marks = [Marks.from_tree(stored) for stored in tree.get("marks", ())]
        self._images = [(self.file(name), Facts(*facts[:4])) for name, *facts in images]
        self._catalogues = [
            Catalogue(
                self._splits(stored),
                self._path(stored["source"]),
                self._path(stored["test_source"]),
                stored["held_out_seed"],
                stored["before_boxes"] and self._before_boxes(stored["before_boxes"]),
            )
            for stored in tree["arrangements"]
        ]

    def file(self, name: str | int) -> Source:
        """New images may have stayed behind when the project moved with its labelled ones."""
        if isinstance(name, int):
            return self._pasted[name]
        folder = self._folder if name in self._labelled else self._folder_of_new
        return source_at(_joined(folder, name))

    def path_maker(self, names: Sequence[str]) -> Callable[[str], Path]:
        """For files that are known by name alone, from where most of `names` are found."""
        return partial(_joined, _base(names, (self._folder, *self._folders)))

    def _splits(self, stored: Mapping[str, Any]) -> Splits:
        parts = {role: self._dataset(part) for role, part in stored["splits"].items()}
        for role, tree in stored.get("readings", {}).items():
            reading = reading_from(tree, partial(_joined, self._folder))
            parts[role] = replace(parts[role], reading=reading)
        return Splits(**parts)

    def _before_boxes(self, tree: Mapping[str, Any]) -> BeforeBoxes:
        data = self._dataset(tree["data"])
        settings = tree["settings"] and Settings.model_validate(tree["settings"])
        return BeforeBoxes(
            data.labelling, {sample.source: sample for sample in data.samples}, settings
        )

    def catalogue(self, number: int | None) -> Catalogue | None:
        return None if number is None else self._catalogues[number]

    def result(self, tree: Mapping[str, Any]) -> Result:
        predictor = predictor_from(tree["model"])
        return Result(
            int(tree["number"]),
            Run.from_json(tree["record"]),
            Settings.model_validate(tree["settings"]),
            predictor,
            self.catalogue(tree["data"]),
            {name: self._evaluation(e, predictor) for name, e in tree["evaluations"].items()},
            Curve(
                tree["curve"]["table"].reshape(-1, len(COLUMNS)),
                tuple((int(number), str(event)) for number, event in tree["curve"]["events"]),
            ),
            tree["baseline"] and predictor_from(tree["baseline"]),
            str(tree["remark"]),
            tuple(map(str, tree["warnings"])),
            tree.get("origin"),
        )

    def _evaluation(self, tree: Mapping[str, Any], predictor: Predictor) -> Evaluation:
        kind = Evaluation.kinds[tree["kind"]]
        whole = kind.from_tree(tree["own"], self._dataset(tree["data"]), predictor)
        return whole.without_seen(tree["seen"])

    def _path(self, name: str | None) -> Path | None:
        return None if name is None else _joined(self._folder, name)

    def _dataset(self, tree: Mapping[str, Any]) -> Dataset:
        samples = []
        for image, labels, undecided, group, boxes in tree["samples"]:
            file, facts = self._images[image]
            drawn = tuple(Box(*box) for box in boxes)
            samples.append(Sample(file, tuple(labels), tuple(undecided), group, drawn, facts))
        for row, number in tree.get("marks", ()):
            samples[row] = replace(samples[row], marks=self._marks[number])
        shared = None if (number := tree.get("shared_marks")) is None else self._marks[number]
        if tree["task"] not in ("classes", "tags"):
            raise ValueError("its task is unknown")
        rejected = (
            Rejected(self.file(name) if isinstance(name, int) else _joined(self._folder, name), why)
            for name, why in tree["rejected"]
        )
        classes, origin = tuple(map(str, tree["classes"])), self._path(tree["source"])
        return Dataset(
            tuple(samples), classes, tree["task"], tuple(rejected), origin, shared_marks=shared
        )


def _base(names: Sequence[str | int], folders: Sequence[Path]) -> Path:
    """The project may have moved with its images, or without them."""
    paths = [name for name in names if isinstance(name, str)]
    probed = paths[:: max(1, len(paths) // _FILES_PROBED)]
    return max(folders, key=lambda base: sum(is_there(_joined(base, name)) for name in probed))


def _joined(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))

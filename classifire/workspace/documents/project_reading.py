"""A project from the tree of its file, with its images where they are now."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from classifire.workspace.documents.migration import project_in_format_2
from classifire.workspace.documents.stored_frames import is_there, source_at
from classifire.workspace.documents.stored_pile import pile_from
from classifire.workspace.documents.stored_reading import reading_from
from classifire.workspace.project.before_boxes import BeforeBoxes
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.curve import COLUMNS, Curve
from classifire.workspace.project.own_files import Pasted
from classifire.workspace.project.project import Project, Result
from llmm_core.data.dataset import Box, Dataset, Facts, Rejected, Sample, Splits
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Marks
from llmm_core.experiments.rows import Row
from llmm_core.experiments.runs import Run
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings
from llmm_core.task.storage import predictor_from

_FILES_PROBED = 50


def project_from(tree: Mapping[str, Any], folder: Path) -> Project:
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

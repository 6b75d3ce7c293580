"""A project as the tree of JSON values and arrays that its file holds."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from classifire.workspace.documents.stored_frames import frame_name
from classifire.workspace.documents.stored_pile import pile_tree
from classifire.workspace.documents.stored_reading import reading_tree
from classifire.workspace.project.before_boxes import BeforeBoxes
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.own_files import Pasted
from classifire.workspace.project.project import Project, Result
from llmm_core.data.dataset import Dataset, Facts
from llmm_core.data.frames import VideoFrame
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Marks
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.predictor import Predictor
from llmm_core.task.storage import predictor_tree


def project_tree(project: Project, folder: Path) -> dict[str, Any]:
    """Files are named from the `folder` of the project's own."""
    return _Writer(folder).tree(project)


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

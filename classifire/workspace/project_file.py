"""The project file. `docs/projects.md` describes it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from classifire.workspace.before_boxes import BeforeBoxes
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.history import COLUMNS, Curve
from classifire.workspace.project import Project, Result
from llmm_core.archive import read_archive, write_archive
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.storage import classifier_from, classifier_tree
from llmm_core.data.dataset import Box, Dataset, Facts, Rejected, Sample, Splits
from llmm_core.data.images.finding import is_file
from llmm_core.detection.boxes import object_classes
from llmm_core.detection.evaluation import BoxEvaluation
from llmm_core.detection.findings import Detection, threshold_of
from llmm_core.experiments.rows import Row
from llmm_core.experiments.runs import Run
from llmm_core.models.storage import checked
from llmm_core.task.settings import Settings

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
        self._images: dict[tuple[Path, Facts], int] = {}
        self._catalogues: dict[Catalogue, int] = {}

    def tree(self, project: Project) -> dict[str, Any]:
        data = self._catalogue_number(project.catalogue)
        runs = [self._result(result) for result in project.results]
        arrangements = [self._catalogue(catalogue) for catalogue in self._catalogues]
        fingerprints = b"".join(facts.fingerprint for _, facts in self._images)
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
            "reviewed": [self._name(file) for file in sorted(project.reviewed)],
            "arrangements": arrangements,
            "images": [
                [self._name(file), f.digest, f.width, f.height, f.grey, f.peak]
                for file, f in self._images
            ],
            "fingerprints": np.frombuffer(fingerprints, np.uint8),
        }

    def _name(self, file: Path | None) -> str | None:
        if file is None:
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
            "source": self._name(catalogue.source),
            "test_source": self._name(catalogue.test_source),
            "held_out_seed": catalogue.held_out_seed,
            "before_boxes": catalogue.before_boxes and self._before_boxes(catalogue.before_boxes),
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
                _box_rows(sample.boxes),
            ]
            for sample in data.samples
        ]
        return {
            "task": data.labelling,
            "classes": data.classes,
            "samples": samples,
            "rejected": [[self._name(entry.file), entry.reason] for entry in data.rejected],
            "source": self._name(data.origin),
        }

    def _result(self, result: Result) -> dict[str, Any]:
        boxes = {name: self._boxes(each) for name, each in result.boxes.items()}
        return ({"boxes": boxes} if boxes else {}) | {
            "number": result.number,
            "record": result.run.as_json(),
            "settings": result.settings.model_dump(mode="json"),
            "model": classifier_tree(result.classifier),
            "gmd": result.gmd and classifier_tree(result.gmd),
            "data": self._catalogue_number(result.catalogue),
            "evaluations": {
                name: {"data": self._dataset(each.data), "scores": each.scores}
                for name, each in result.evaluations.items()
            },
            "curve": {"table": result.curve.table, "events": result.curve.events},
            "remark": result.remark,
        }

    def _boxes(self, evaluation: BoxEvaluation) -> dict[str, Any]:
        found = [
            (image, evaluation.classes.index(b.label), b.score, b.x, b.y, b.width, b.height)
            for image, boxes in enumerate(evaluation.found)
            for b in boxes
        ]
        return {
            "data": evaluation.data and self._dataset(evaluation.data),
            "found": np.array(found, np.float64).reshape(-1, 7),
            "true": [_box_rows(boxes) for boxes in evaluation.true],
        }


def _box_rows(boxes: Sequence[Box]) -> list[list[Any]]:
    return [[b.label, b.x, b.y, b.width, b.height, b.difficult] for b in boxes]


def _from_format_1(tree: Mapping[str, Any]) -> dict[str, Any]:
    """It had no list of new images, and no record of the labels that boxes displaced."""
    arrangements = [stored | {"before_boxes": None} for stored in tree["arrangements"]]
    return {**tree, "arrangements": arrangements, "new_images": [], "reviewed": []}


def _read(tree: Mapping[str, Any], folder: Path) -> Project:
    tree = _from_format_1(tree) if tree["format"] == 1 else tree
    reader = _Reader(tree, folder)
    results = {int(stored["number"]): reader.result(stored) for stored in tree["runs"]}
    sweep = (
        Row(**row | {"settings": Settings.model_validate(row["settings"])}) for row in tree["sweep"]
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
    )


class _Reader:
    def __init__(self, tree: Mapping[str, Any], folder: Path) -> None:
        images = tree["images"]
        folders = folder, Path(tree["folder"])
        self._folder = _base([image[0] for image in images], folders)
        self._labelled = {image[0] for image in images}
        self._folder_of_new = _base(tree["new_images"], folders)
        prints = tree["fingerprints"].reshape(len(images), -1) if images else ()
        self._images = [
            (_joined(self._folder, name), Facts(digest, width, height, grey, row.tobytes(), peak))
            for (name, digest, width, height, grey, peak), row in zip(images, prints, strict=True)
        ]
        self._catalogues = [
            Catalogue(
                Splits(**{role: self._dataset(part) for role, part in stored["splits"].items()}),
                self._path(stored["source"]),
                self._path(stored["test_source"]),
                stored["held_out_seed"],
                stored["before_boxes"] and self._before_boxes(stored["before_boxes"]),
            )
            for stored in tree["arrangements"]
        ]

    def file(self, name: str) -> Path:
        """New images may have stayed behind when the project moved with its labelled ones."""
        return _joined(self._folder if name in self._labelled else self._folder_of_new, name)

    def _before_boxes(self, tree: Mapping[str, Any]) -> BeforeBoxes:
        data = self._dataset(tree["data"])
        settings = tree["settings"] and Settings.model_validate(tree["settings"])
        return BeforeBoxes(
            data.labelling, {sample.source: sample for sample in data.samples}, settings
        )

    def catalogue(self, number: int | None) -> Catalogue | None:
        return None if number is None else self._catalogues[number]

    def result(self, tree: Mapping[str, Any]) -> Result:
        classifier = classifier_from(tree["model"])
        gmd = tree["gmd"] and classifier_from(tree["gmd"])
        return Result(
            int(tree["number"]),
            Run.from_json(tree["record"]),
            Settings.model_validate(tree["settings"]),
            classifier,
            self.catalogue(tree["data"]),
            {name: self._evaluation(e, classifier) for name, e in tree["evaluations"].items()},
            Curve(
                tree["curve"]["table"].reshape(-1, len(COLUMNS)),
                tuple((int(number), str(event)) for number, event in tree["curve"]["events"]),
            ),
            gmd and replace(gmd, pipeline=classifier.pipeline),
            str(tree["remark"]),
            {name: self._boxes(each, classifier) for name, each in tree.get("boxes", {}).items()},
        )

    def _boxes(self, tree: Mapping[str, Any], detector: Classifier) -> BoxEvaluation:
        classes = object_classes(detector.classes)
        true = [[Box(*box) for box in boxes] for boxes in tree["true"]]
        found: list[list[Detection]] = [[] for _ in true]
        for image, label, *figures in tree["found"].reshape(-1, 7).tolist():
            found[int(image)].append(Detection(classes[int(label)], *figures))
        data = tree["data"] and self._dataset(tree["data"])
        return BoxEvaluation(classes, threshold_of(detector), found, true, data)

    def _evaluation(self, tree: Mapping[str, Any], classifier: Classifier) -> Evaluation:
        data, classes = self._dataset(tree["data"]), classifier.classes
        data.truth(classes)
        return Evaluation(data, classes, checked(tree["scores"], "f8", len(data), len(classes)))

    def _path(self, name: str | None) -> Path | None:
        return None if name is None else _joined(self._folder, name)

    def _dataset(self, tree: Mapping[str, Any]) -> Dataset:
        samples = []
        for image, labels, undecided, group, boxes in tree["samples"]:
            file, facts = self._images[image]
            drawn = tuple(Box(*box) for box in boxes)
            samples.append(Sample(file, tuple(labels), tuple(undecided), group, drawn, facts))
        if tree["task"] not in ("classes", "tags"):
            raise ValueError("its task is unknown")
        rejected = (Rejected(_joined(self._folder, name), why) for name, why in tree["rejected"])
        classes = tuple(map(str, tree["classes"]))
        return Dataset(
            tuple(samples), classes, tree["task"], tuple(rejected), self._path(tree["source"])
        )


def _base(names: Sequence[str], folders: Sequence[Path]) -> Path:
    """The project may have moved with its images, or without them."""
    probed = names[:: max(1, len(names) // _FILES_PROBED)]
    return max(folders, key=lambda base: sum(is_file(_joined(base, name)) for name in probed))


def _joined(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))

"""Looking closer, off the window's thread: at the chosen patch, and at a class's densities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from classifire.workspace.jobs import Lane
from classifire.workspace.scene import Panel
from classifire.workspace.training import Training
from classifire.workspace.workspace import Workspace
from llmm_core.data.dataset import Dataset
from llmm_core.progress import Work, finish

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.encoding.pipeline import Pipeline
    from llmm_core.inspection.bank import Exhibit, PatchBank
    from llmm_core.inspection.densities import Atlas
    from llmm_core.inspection.glyphs import Glyph
    from llmm_core.inspection.patch import Anatomy

_NEIGHBOURS = 6
_COMPONENTS = 20


@dataclass(frozen=True, eq=False)
class PatchReport:
    panel: Panel
    row: int
    anatomy: Anatomy
    #: g of each density of the class in view.
    densities: np.ndarray | None
    pipeline: Pipeline | None


class Inspector:
    def __init__(self, workspace: Workspace, training: Training) -> None:
        self._workspace, self._training = workspace, training
        #: Searching the training patches must not hold up a close-up.
        self.near, self.far = Lane(), Lane()
        self._banks: tuple[Pipeline, list[PatchBank]] | None = None
        self.near.failed.connect(workspace.complain)
        workspace.opened.connect(self._forget)

    def train_data(self, pipeline: Pipeline | None = None) -> Dataset | None:
        """The images that `pipeline`, or else the model in view, was fitted to."""
        history, result = self._training.history, self._workspace.result
        for prepared in (history and history.prepared, pipeline and self._training.prepared):
            if prepared and pipeline in (None, prepared.pipeline):
                return prepared.data.train
        if result and result.catalogue:
            train = result.catalogue.splits.train
            unusable = {
                entry.file for each in result.evaluations.values() for entry in each.data.rejected
            }
            return train.subset(at for at, file in enumerate(train.files) if file not in unusable)
        return None

    def examine(self, panel: Panel, row: int, done: Callable[[PatchReport], object]) -> None:
        reading, prepared = panel.reading, self._training.prepared
        pipeline = reading.classifier.pipeline if reading else None
        if pipeline is None and prepared and prepared.settings.features == panel.features:
            pipeline = prepared.pipeline

        def compute() -> PatchReport:
            from llmm_core.inspection.patch import density_scores, dissect

            at, within = panel.address(row)
            projection = pipeline.projections[at] if pipeline else None
            anatomy = dissect(
                panel.picture, panel.features[at], panel.described(at), within, projection
            )
            scores = None
            if reading and anatomy.vector is not None:
                scores = density_scores(reading.classifier, at, anatomy.vector, reading.label)
            return PatchReport(panel, row, anatomy, scores, pipeline)

        self.near.submit("patch", compute, done)

    def find_alike(
        self,
        report: PatchReport,
        file: Path | None,
        done: Callable[[list[Exhibit]], object],
        failed: Callable[[str], object],
    ) -> None:
        pipeline, vector = report.pipeline, report.anatomy.vector
        train = self.train_data(pipeline)
        if pipeline is None or vector is None:
            failed("Press Extract to see it after the PCA, and patches like it.")
        elif report.panel.detection:
            failed("A detector does not keep the windows that it learned from.")
        elif train is None:
            failed("This model was opened without its training images.")
        else:
            feature = report.panel.address(report.row)[0]
            self.far.submit(
                "alike",
                lambda: self._bank(pipeline, train, feature).nearest(vector, _NEIGHBOURS, file),
                done,
                failed,
            )

    def chart(
        self,
        label: str,
        feature: int,
        done: Callable[[tuple[Atlas, list[Glyph]]], object],
        failed: Callable[[str], object],
    ) -> None:
        """A class's densities, and the principal components of their feature type."""
        model, train = self._training.models()[0], self.train_data()
        if model is None or train is None:
            failed("This model was opened without its training images, whose patches show here.")
            return

        def compute(classifier: Classifier) -> Work[tuple[Atlas, list[Glyph]]]:
            from llmm_core.inspection.densities import chart_densities
            from llmm_core.inspection.patch import components

            bank = self._bank(classifier.pipeline, train, feature)
            atlas = yield from chart_densities(bank, classifier, label)
            return atlas, components(classifier.pipeline.projections[feature], _COMPONENTS)

        self.far.submit("atlas", lambda: compute(model()), done, failed)

    def _bank(self, pipeline: Pipeline, train: Dataset, feature: int) -> PatchBank:
        from llmm_core.inspection.bank import gather_banks

        banks = self._banks
        if banks is None or banks[0] is not pipeline:
            banks = pipeline, finish(gather_banks(pipeline, train, self._workspace.cache))
            self._banks = banks
        return banks[1][feature]

    def _forget(self) -> None:
        self.near.clear()
        self.far.clear()
        self._banks = None

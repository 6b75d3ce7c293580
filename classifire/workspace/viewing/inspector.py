"""Looking closer, off the window's thread: at the chosen patch, and at a class's densities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from classifire.workspace.jobs import Lane
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import predictor_of
from classifire.workspace.training.training import Training
from classifire.workspace.viewing.last_result import LastResult
from classifire.workspace.viewing.scene import Panel
from llmm_core.data.dataset import Dataset
from llmm_core.data.images.source import Source
from llmm_core.progress import Work, finish

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.encoding.pipeline import Pipeline
    from llmm_core.inspection.bank import PatchBank, TrainingPatch
    from llmm_core.inspection.densities import DensityOverview
    from llmm_core.inspection.glyphs import Glyph
    from llmm_core.inspection.patch import PatchStages
    from llmm_core.inspection.sheet import AlignedImage

_NEIGHBOURS = 6
_COMPONENTS = 20
NO_IMAGES = "No patches can be shown, as this model was opened without its training images."


@dataclass(frozen=True, eq=False)
class PatchReport:
    panel: Panel
    row: int
    patch_stages: PatchStages
    #: g of each density of the class in view.
    densities: np.ndarray | None
    pipeline: Pipeline | None


class Inspector:
    def __init__(self, workspace: Workspace, training: Training) -> None:
        self._workspace, self._training = workspace, training
        #: Searching the training patches must not hold up a close-up.
        self.near, self.far = Lane(), Lane()
        self._banks: LastResult[list[PatchBank]] = LastResult()
        self.near.failed.connect(workspace.complain)
        workspace.opened.connect(self._forget)
        # The same features may now go with other labels.
        training.changed.connect(self._banks.clear)

    def examine(self, panel: Panel, row: int, done: Callable[[PatchReport], object]) -> None:
        judgement = panel.judgement
        pipeline = judgement.classifier.pipeline if judgement else None
        if pipeline is None and self._workspace.settings.features == panel.features:
            pipeline = self._training.extracted

        def compute() -> PatchReport:
            from llmm_core.inspection.patch import density_scores, stages_of

            at, _ = panel.address(row)
            projection = pipeline.projections[at] if pipeline else None
            patch_stages = stages_of(
                panel.picture, panel.features[at], *panel.patch(row), projection
            )
            scores = None
            if judgement and patch_stages.vector is not None:
                part = judgement.legend(at).part
                scores = density_scores(
                    judgement.classifier, part, patch_stages.vector, judgement.label
                )
            return PatchReport(panel, row, patch_stages, scores, pipeline)

        self.near.submit("patch", compute, done)

    def find_alike(
        self,
        report: PatchReport,
        file: Source | None,
        done: Callable[[list[TrainingPatch]], object],
        failed: Callable[[str], object],
    ) -> None:
        pipeline, vector = report.pipeline, report.patch_stages.vector
        seen = self._seen_by_model() if report.panel.judgement else self._extracted_images()
        if pipeline is None or vector is None:
            failed("Press Extract to see this patch after the PCA, and to find patches like it.")
        elif seen is None:
            failed(NO_IMAGES)
        else:
            feature = report.panel.address(report.row)[0]
            self.far.submit(
                "alike",
                lambda: self._bank(pipeline, seen, feature).nearest(vector, _NEIGHBOURS, file),
                done,
                failed,
            )

    def chart(
        self,
        classifier: Classifier,
        label: str,
        part: int,
        done: Callable[[tuple[DensityOverview, list[Glyph]]], object],
        failed: Callable[[str], object],
    ) -> None:
        """A class's densities, and the principal components of their feature type."""
        if (seen := self._seen_by_model()) is None:
            failed(NO_IMAGES)
            return
        feature = classifier.model.parts[part].feature

        def compute() -> Work[tuple[DensityOverview, list[Glyph]]]:
            from llmm_core.inspection.densities import describe_densities
            from llmm_core.inspection.patch import components

            bank = self._bank(classifier.pipeline, seen, feature)
            overview = yield from describe_densities(bank, classifier, label, part)
            return overview, components(classifier.pipeline.projections[feature], _COMPONENTS)

        self.far.submit("densities", compute, done, failed)

    def draw_sheet(
        self,
        classifier: Classifier,
        label: str,
        part: int,
        done: Callable[[list[AlignedImage]], object],
        failed: Callable[[str], object],
    ) -> None:
        """A class's alignment on many of its training images."""
        if (seen := self._seen_by_model()) is None:
            failed(NO_IMAGES)
            return

        def compute() -> Work[list[AlignedImage]]:
            from llmm_core.inspection.sheet import alignment_sheet

            return alignment_sheet(classifier, seen().samples, label, part, self._workspace.cache)

        self.far.submit("densities", compute, done, failed)

    def banks(self) -> Callable[[Pipeline, int], PatchBank] | None:
        """How to get a feature type's training patches for the model in view, on any thread."""
        seen = self._seen_by_model()
        return (lambda pipeline, feature: self._bank(pipeline, seen, feature)) if seen else None

    def _seen_by_model(self) -> Callable[[], Dataset] | None:
        """How to get the images that the patches of the model in view came from."""
        run, task, model = self._training.in_view, self._training.task, self._training.models()[0]
        if not (run and run.catalogue and model):
            return None
        train = self._training.usable(run.catalogue)
        return lambda: finish(task.patch_images(predictor_of(model), train))

    def _extracted_images(self) -> Callable[[], Dataset] | None:
        catalogue = self._workspace.catalogue
        return partial(self._training.usable, catalogue) if catalogue else None

    def _bank(self, pipeline: Pipeline, seen: Callable[[], Dataset], feature: int) -> PatchBank:
        from llmm_core.inspection.bank import gather_banks

        def gather() -> list[PatchBank]:
            return finish(gather_banks(pipeline, seen(), self._workspace.cache))

        return self._banks.get(pipeline, gather)[feature]

    def _forget(self) -> None:
        self.near.clear()
        self.far.clear()
        self._banks.clear()

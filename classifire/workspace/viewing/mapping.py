"""The map of the training patches under the model in view, made off the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from classifire.workspace.jobs import Lane
from classifire.workspace.tasks.request import Model, predictor_of
from classifire.workspace.training.training import Training
from classifire.workspace.viewing.inspector import NO_IMAGES, Inspector
from classifire.workspace.viewing.last_result import LastResult
from classifire.workspace.viewing.viewer import Viewer
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.legend import Legend, legend_of, part_titles
from llmm_core.errors import InputError
from llmm_core.inspection.bank import PatchBank, TrainingPatch
from llmm_core.inspection.patch_map import PatchMap, map_patches
from llmm_core.inspection.scattering import BankScatter, scatter_bank
from llmm_core.training.step import Step

#: By the index of the first principal component. None is the plane in which the model decides.
PLANES = {None: "Deciding plane", 0: "Components 1, 2", 2: "Components 3, 4"}
_AUTOMATIC = -1


class MapRequest(NamedTuple):
    by_density: bool = False
    label: str | None = None
    feature: int = 0
    #: One of `PLANES`.
    plane: int | None = _AUTOMATIC


@dataclass(frozen=True, eq=False)
class Mapped:
    #: With all that was left open filled in.
    request: MapRequest
    step: Step | None
    map: PatchMap
    #: The borders of the Gaussian start, once training has left it.
    earlier: np.ndarray | None
    #: Of the densities, if they are the groups.
    legend: Legend | None
    scattered: BankScatter = field(repr=False)
    #: The choices of a `MapRequest`.
    classes: tuple[str, ...]
    features: list[str]


class Mapper:
    def __init__(
        self, training: Training, viewer: Viewer, inspector: Inspector, lane: Lane
    ) -> None:
        self._training, self._viewer, self._inspector = training, viewer, inspector
        self._lane = lane
        self._scattered = LastResult[BankScatter]()
        self._earlier = LastResult[np.ndarray]()

    def draw(
        self, request: MapRequest, done: Callable[[Mapped], object], failed: Callable[[str], object]
    ) -> None:
        training, history = self._training, self._training.history
        model, task, banks = training.models()[0], training.task, self._inspector.banks()
        if model is None or banks is None:
            failed(NO_IMAGES)
            return
        running = training.running
        names = None if training.step else self._viewer.naming.names
        step, baseline = training.step or (history and history.last), history and history.baseline
        newest = history.last if history and history.last else model
        trail = history.since_split(step) if history and step else []

        def patch_model(source: Model) -> Classifier:
            if classifier := task.patch_model(predictor_of(source)):
                return classifier
            raise InputError("This kind of model has no densities.")

        def compute() -> Mapped:
            classifier = patch_model(model)
            classifier = classifier if names is None else classifier.with_density_names(names)
            filled = _filled(request, classifier, running)
            bank = banks(classifier.pipeline, filled.feature)
            scattered = self._scatter(bank, filled, lambda: patch_model(newest))
            label, feature = str(filled.label), filled.feature
            side = scattered.names.index(label) if filled.by_density else None
            gaussians = [each.gaussians[feature] for each in trail if each.gaussians]
            off = [
                (at, key.density)
                for key in classifier.switches.off
                for at, name in enumerate(scattered.names)
                if key.part == feature and key.label in (name, None)
            ]
            part = classifier.model.parts[feature]
            shown = map_patches(scattered.scatter, part, side, gaussians, off)
            earlier = None
            one_border = filled.by_density or len(scattered.names) == 2
            if one_border and baseline and step and step.number > baseline.number:
                earlier = self._borders(scattered, baseline, feature, side)
            legend = legend_of(classifier, feature, label) if filled.by_density else None
            # Without Fisher parts, the titles are the same at every step.
            parts = classifier.model.parts[: len(classifier.pipeline.features)]
            titles = part_titles(replace(classifier, model=replace(classifier.model, parts=parts)))
            offered = classifier.classes, titles
            return Mapped(filled, step or None, shown, earlier, legend, scattered, *offered)

        self._lane.submit("map", compute, done, failed)

    def find(self, mapped: Mapped, dot: int, done: Callable[[TrainingPatch], object]) -> None:
        """The patch behind a dot."""
        scattered = mapped.scattered
        self._inspector.far.submit(
            "dot", lambda: scattered.bank.training_patches(scattered.rows[[dot]], 1)[0], done
        )

    def forget(self) -> None:
        self._lane.clear()
        self._scattered.clear()
        self._earlier.clear()

    def _scatter(
        self, bank: PatchBank, request: MapRequest, newest: Callable[[], Classifier]
    ) -> BankScatter:
        """The dots stay where they are through a training and its replay."""
        return self._scattered.get(
            (bank, request),
            lambda: scatter_bank(
                bank, newest(), str(request.label), request.plane, request.by_density
            ),
        )

    def _borders(
        self, scattered: BankScatter, step: Step, feature: int, side: int | None
    ) -> np.ndarray:
        return self._earlier.get(
            (scattered, step.model, side),
            lambda: map_patches(scattered.scatter, step.model.parts[feature], side).borders,
        )


def _filled(request: MapRequest, classifier: Classifier, running: bool) -> MapRequest:
    """Where a model will decide is not known while its Gaussians are yet to grow."""
    usual = 0 if running and classifier.settings.training.start != "parts" else None
    return MapRequest(
        request.by_density,
        request.label if request.label in classifier.classes else classifier.classes[0],
        request.feature if request.feature < len(classifier.pipeline.features) else 0,
        request.plane if request.plane in PLANES else usual,
    )

"""What can be asked to be in view."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.flags import FoldVerdict
from llmm_core.data.images.source import Source
from llmm_core.task.names import DensityNames
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings
from llmm_core.training.step import Step

if TYPE_CHECKING:
    from llmm_core.classifier.explaining.observation import Observation

#: A finished model, or a step that gives one when it is asked.
Model: TypeAlias = Predictor | Step


def predictor_of(model: Model) -> Predictor:
    return model.predictor() if isinstance(model, Step) else model


class Tab(StrEnum):
    IMAGE = "Image"
    DENSITIES = "Densities"
    RESULTS = "Results"
    RUNS = "Runs"
    CLASSIFY = "Classify"
    CHECK = "Check"
    SORT = "Sort"
    MATHEMATICS = "Mathematics"


class Mode(StrEnum):
    """What is drawn over the image, whatever the task."""

    POINTS = "points"
    ALIGNMENT = "alignment"
    EVIDENCE = "evidence"


class Tool(ABC):
    """A task's own mode: a view of the image with its overlays, in which labels can be drawn."""

    title: ClassVar[str]
    help: ClassVar[str]
    keys: ClassVar[str]
    #: The entry of the Edit menu that begins drawing, and its keys.
    edit_title: ClassVar[str]
    edit_keys: ClassVar[str]
    #: Whether its view gets the evidence of the model in view, whose task has no tool of its own.
    over_evidence: ClassVar[bool] = False

    def __str__(self) -> str:
        return self.title

    @abstractmethod
    def is_used_in(self, catalogue: Catalogue) -> bool:
        """Whether the data has labels of its kind, so that it opens in this mode."""

    @abstractmethod
    def view(self, camera: Any) -> Any:
        """A new widget for a stage, which shares the zoom of that stage's `camera`."""


class Excerpt(NamedTuple):
    """A part of the image that is explained in the place of the whole."""

    observation: Observation
    #: x, y, width and height in the original.
    window: tuple[float, float, float, float]
    #: The class that it was taken for.
    label: str
    #: What the user is told that it is.
    caption: str


@dataclass(frozen=True)
class Request:
    file: Source
    mode: Mode | Tool
    settings: Settings
    #: The models to show side by side, by title. With none, the settings' points are shown.
    models: tuple[tuple[str, Model], ...] = ()
    #: Or the kinds of point detector to show side by side.
    detectors: tuple[str, ...] = ()
    #: The class to explain. With none, the winner.
    label: str | None = None
    #: The part of the model whose alignment is shown. With none, the one that says most.
    part: int | None = None
    #: Those of the last of the `models`, if the user has changed them.
    names: DensityNames | None = None
    erased: frozenset[int] = frozenset()
    #: Of the last of the `models`.
    excerpt: Excerpt | None = None
    #: A mistake or doubt of the image's fold model, which the view must announce.
    fold: FoldVerdict | None = None

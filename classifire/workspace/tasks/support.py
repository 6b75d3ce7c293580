"""The contract between a task and the window."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from PySide6.QtCore import QObject, Signal

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.pile import PileOffer
from classifire.workspace.tasks.listing import Listing
from classifire.workspace.tasks.request import Mode, Request, Tab, Tool
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.marks.marks import Brush
from llmm_core.progress import Work
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


class Offer(NamedTuple):
    """A button of the toolbar that leads to a task."""

    preset: str
    title: str
    help: str


class TaskSupport(QObject):
    """What a task brings to the window. As it is, it serves any task that brings nothing."""

    #: The viewer should ask `take_up` again, and drop the choices that were made in the excerpt.
    refocused = Signal()
    #: The rows of its `Listing` now read differently.
    relisted = Signal()

    #: Its tag in `Settings.task`.
    kind: ClassVar[str] = ""
    #: Those that its models can be shown in.
    modes: ClassVar[tuple[Mode, ...]] = Mode.POINTS, Mode.EVIDENCE
    #: What "look here" and "ignore this" on one image do, if not what they do to a classifier.
    brush_hints: ClassVar[Mapping[Brush, str]] = {}
    #: Its overlays and its editing tool.
    tool: Tool | None = None
    #: How a pile of unlabelled images can go to it as it is.
    pile_offer: ClassVar[PileOffer | None] = None

    def tabs(self) -> Mapping[Tab, Callable[[], Any]]:
        """How to make the widgets that take the place of the common ones."""
        return {}

    def examples(self) -> Mapping[str, Callable[[], object]]:
        """How to open its entries of File > Examples."""
        return {}

    def offer(self, catalogue: Catalogue) -> Offer | None:
        """If this data would suit it."""
        return None

    def training_data(self, catalogue: Catalogue) -> Splits:
        """Called on any thread."""
        return catalogue.splits

    def extracting(self, data: Splits, settings: Settings) -> Work[Splits] | None:
        """Filling the workspace's store ahead of training, if it can. Gives the usable images."""
        return None

    def warming_up(self, catalogue: Catalogue, settings: Settings) -> Work[None] | None:
        """Something brief that compiles what training will need."""
        return None

    def first_mode(self, settings: Settings) -> Mode | Tool:
        """What a model and its answers are first shown in."""
        return Mode.EVIDENCE

    def take_up(self, request: Request) -> Request:
        """What is drawn for a request, which has one of its models unless it is for points."""
        return request

    def patch_model(self, predictor: Any) -> Classifier | None:
        """The model of patches behind a predictor. With none, `illustrate` gives the evidence."""
        return None

    def patch_images(self, predictor: Any, train: Dataset) -> Work[Dataset]:
        """What the `patch_model` has seen of the training images."""
        yield from ()
        return train

    def listing(self, predictor: Predictor) -> Listing:
        return Listing(predictor)


class Tasks(list[TaskSupport]):
    """Those that have registered."""

    def __init__(self) -> None:
        super().__init__()
        self._plain = TaskSupport()

    def of(self, settings: Settings) -> TaskSupport:
        return next((task for task in self if task.kind == settings.task.kind), self._plain)

    @property
    def tools(self) -> list[Tool]:
        return [task.tool for task in self if task.tool]

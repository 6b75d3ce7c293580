"""A detector in the window: boxes to draw and to find, and the window of the chosen one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from classifire.views.detection.finder import Finder
from classifire.views.tabs.makers import densities_tab
from classifire.workspace.project.annotation import with_fitting_boxes, without_pending
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.pile import PileOffer
from classifire.workspace.session import Session
from classifire.workspace.tasks.listing import Listing
from classifire.workspace.tasks.request import Excerpt, Mode, Request, Tab, Tool
from classifire.workspace.tasks.support import Offer, TaskSupport
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.detection.boxes import is_background
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.detection.detector import ObjectDetector

_OFFER = Offer(
    "detector",
    "Find objects",
    "Train a detector, which finds objects in larger images and draws boxes around them.",
)


class Boxes(Tool):
    title = "Boxes"
    help = "Show the objects that the detector finds, or draw the true boxes."
    keys = "Alt+5"
    edit_title, edit_keys = "Draw boxes", "Ctrl+B"

    def __init__(self, session: Session, finder: Finder) -> None:
        self._session, self._finder = session, finder

    def is_used_in(self, catalogue: Catalogue) -> bool:
        return catalogue.has_boxes

    def view(self, camera: Any) -> Any:
        from classifire.views.detection.box_view import BoxView

        return BoxView(self._session, self._finder, self, camera)


class DetectionSupport(TaskSupport):
    kind = "detection"
    pile_offer = PileOffer(
        "detector", "not boxed yet", "Draw boxes", "Teach a model to find and count objects."
    )
    modes = tuple(Mode)
    tool: Boxes

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.finder = session, Finder(session.workspace, session.new_lane())
        self.tool = Boxes(session, self.finder)
        self.finder.explained.connect(self.refocused)
        self.finder.threshold_changed.connect(self.relisted)
        session.watch.replaced.connect(self._search_anew)
        session.workspace.jobs.changed.connect(self._follow_pause)

    def tabs(self) -> dict[Tab, Callable[[], Any]]:
        return {Tab.DENSITIES: partial(densities_tab, self._session)}

    def offer(self, catalogue: Catalogue) -> Offer | None:
        return _OFFER if catalogue.has_boxes or any(map(is_background, catalogue.classes)) else None

    def training_data(self, catalogue: Catalogue) -> Splits:
        return with_fitting_boxes(without_pending(catalogue).splits)

    def first_mode(self, settings: Settings) -> Tool:
        return self.tool

    def take_up(self, request: Request) -> Request:
        """A search at every step would slow training down, so one waits for a pause."""
        training, finder = self._session.training, self.finder
        if training.running and not (training.replayed or self._session.workspace.jobs.paused):
            finder.forget()
            return replace(request, mode=self.tool, models=())
        finder.look_at(request.file, request.models[-1][1])
        if (why := finder.why) is None:
            return replace(request, mode=self.tool)
        caption = "This is the selected box. Select another one under Boxes."
        excerpt = Excerpt(why.explanation.observation, why.window, why.detection.label, caption)
        return replace(request, excerpt=excerpt)

    def patch_model(self, predictor: ObjectDetector) -> Classifier:
        return predictor.windows

    def patch_images(self, predictor: ObjectDetector, train: Dataset) -> Work[Dataset]:
        from llmm_core.detection.crops import window_crops

        return window_crops(predictor, train, self._session.workspace.cache)

    def listing(self, predictor: Any) -> Listing:
        from classifire.views.detection.listing import BoxListing

        return BoxListing(predictor, self.finder)

    def _search_anew(self) -> None:
        self.finder.forget()
        self.refocused.emit()

    def _follow_pause(self) -> None:
        if self._session.viewer.task is self and self._session.workspace.jobs.paused:
            self._session.viewer.refresh()

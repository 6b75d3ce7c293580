"""What the task of finding defects brings to the window."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from classifire.views.anomaly.examiner import Examiner
from classifire.views.anomaly.limit import follow_limit
from classifire.workspace.documents.opening import open_any
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.pile import PileOffer
from classifire.workspace.project.project import Project
from classifire.workspace.session import Session
from classifire.workspace.tasks.listing import Listing
from classifire.workspace.tasks.request import Mode, Request, Tab, Tool
from classifire.workspace.tasks.support import Offer, TaskSupport
from llmm_core.anomaly.task import GOOD, good_among
from llmm_core.cache import Cache
from llmm_core.data.marks.marks import Brush
from llmm_core.progress import Work
from llmm_core.registry import preset
from llmm_core.task.settings import Settings

_OFFER = Offer(
    "anomaly",
    "Find defects",
    "The model learns what good parts look like, and marks whatever differs. It needs no bad "
    "examples. The first training downloads a pretrained network (88 MB).",
)
_EXAMPLE = "Synthetic parts with defects"


class Defects(Tool):
    title = "Defects"
    help = "Show where the image differs from the good parts, and the most similar good patches."
    keys = "Alt+8"
    edit_title, edit_keys = _OFFER.title, ""

    def __init__(self, session: Session, examiner: Examiner) -> None:
        self._session, self._examiner = session, examiner

    def is_used_in(self, catalogue: Catalogue) -> bool:
        return False

    def view(self, camera: Any) -> Any:
        from classifire.views.anomaly.defect_view import DefectView

        return DefectView(self._session, self._examiner, self, camera, _OFFER)


class AnomalySupport(TaskSupport):
    kind = "anomaly"
    modes = (Mode.POINTS,)
    tool: Defects
    brush_hints: ClassVar = {
        Brush.LOOK: "Paint the defect in an image of a bad part. The model learns how it looks.",
        Brush.IGNORE: "The model will learn nothing from this place of this one image.",
    }
    pile_offer = PileOffer(_OFFER.preset, GOOD, "These are all good parts", _OFFER.help)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, workspace = session, session.workspace
        self.examiner = Examiner(workspace, session.new_lane())
        self.tool = Defects(session, self.examiner)
        session.watch.replaced.connect(self._examine_anew)
        workspace.changed.connect(partial(follow_limit, workspace))

    def tabs(self) -> dict[Tab, Callable[[], Any]]:
        return {Tab.RESULTS: self._results}

    def examples(self) -> dict[str, Callable[[], object]]:
        return {_EXAMPLE: self._open_example}

    def offer(self, catalogue: Catalogue) -> Offer | None:
        classes = catalogue.classes
        suits = len(classes) == 1 or len(good_among(classes, GOOD)) == 1
        return _OFFER if suits and catalogue.labelling == "classes" else None

    def first_mode(self, settings: Settings) -> Tool:
        return self.tool

    def take_up(self, request: Request) -> Request:
        self.examiner.look_at(request.file, request.models[-1][1])
        return replace(request, mode=self.tool)

    def listing(self, predictor: Any) -> Listing:
        from classifire.views.anomaly.listing import DefectListing

        return DefectListing(predictor)

    def _results(self) -> Any:
        from classifire.views.anomaly.results import DefectResults

        return DefectResults(self._session)

    def _open_example(self) -> None:
        documents, work = self._session.documents, _example(self._session.workspace.cache)
        take = partial(documents.open_project, then=lambda: None)
        documents.jobs.enqueue("Opening", work, take, replaceable=True)

    def _examine_anew(self) -> None:
        self.examiner.forget()
        self.refocused.emit()


def _example(cache: Cache) -> Work[Project]:
    from classifire.examples.brackets import example_folder

    opened = yield from open_any((yield from example_folder()), cache)
    return replace(opened.project, name=_EXAMPLE, settings=preset("anomaly-sift"))

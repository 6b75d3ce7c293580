"""A classifier in the window: its features are extracted ahead, and its patches are shown."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from classifire.views.tabs.makers import densities_tab
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.session import Session
from classifire.workspace.tasks.listing import Listing
from classifire.workspace.tasks.request import Mode, Tab
from classifire.workspace.tasks.support import TaskSupport
from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Splits
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.inspection.layers import LATTICES
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier

_WARM_UP_IMAGES = 3


class ClassifierSupport(TaskSupport):
    kind = "classifier"
    modes = tuple(Mode)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def tabs(self) -> dict[Tab, Callable[[], Any]]:
        return {Tab.DENSITIES: partial(densities_tab, self._session)}

    def extracting(self, data: Splits, settings: Settings) -> Work[Splits]:
        from llmm_core.classifier.preparation import prepare

        return (yield from prepare(data, settings, store=self._session.workspace.store)).data

    def warming_up(self, catalogue: Catalogue, settings: Settings) -> Work[None]:
        """Train on a few of the open images, unless that would need a network's weights."""
        from llmm_core.experiments.fitting import fit

        if settings.backbones:
            return
        rows = range(len(catalogue.splits.train))
        few = catalogue.splits.train.subset(
            sorted({*rows[:_WARM_UP_IMAGES], *rows[-_WARM_UP_IMAGES:]})
        )
        fisher = min(2, settings.model.fisher_densities)
        brief = {"steps": 1, "model.densities": 2, "fisher_densities": fisher, "folds": 1}
        with suppress(InputError):
            store = FeatureStore(Cache(gigabytes=0))
            fitted = yield from fit(few, changed(settings, brief), store=store)
            fitted.predictor.explain(few.sources[0])

    def first_mode(self, settings: Settings) -> Mode:
        """The alignment of thousands of dense patches says little, unless most are silent."""
        crowded = settings.features[0].points[0].kind in LATTICES and not settings.model.silent
        return Mode.EVIDENCE if crowded else Mode.ALIGNMENT

    def patch_model(self, predictor: Classifier) -> Classifier:
        return predictor

    def listing(self, predictor: Any) -> Listing:
        return Listing(predictor, predictor.labelling)

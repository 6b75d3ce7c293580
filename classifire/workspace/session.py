"""The parts of what one window has open."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from classifire.workspace.batch import finding_images
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.documents import Documents
from classifire.workspace.finder import Finder
from classifire.workspace.image_watch import ImageWatch
from classifire.workspace.inbox import Inbox
from classifire.workspace.inspector import Inspector
from classifire.workspace.jobs import Jobs, Lane
from classifire.workspace.navigation import Navigation
from classifire.workspace.searches import Searches
from classifire.workspace.sweeps import Sweeps
from classifire.workspace.training import Training
from classifire.workspace.viewer import Viewer
from classifire.workspace.workspace import Workspace
from llmm_core.cache import Cache
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

_REHEARSED_IMAGES = 3


class Session:
    def __init__(self) -> None:
        self.workspace = workspace = Workspace()
        self.documents = Documents(workspace)
        # First, so that all who follow the model in use see whether it is a detector.
        finder = Finder(workspace)
        self.watch = ImageWatch(workspace)
        self.training = Training(workspace, self.watch)
        self.sweeps = Sweeps(workspace, self.training)
        self.viewer = Viewer(workspace, self.training, finder)
        self.navigation = Navigation(workspace, self.viewer)
        self.inspector = Inspector(workspace, self.training)
        self.inbox, self.searches = Inbox(workspace), Searches(workspace, finder)
        self._finding = Jobs()
        self._finding.failed.connect(workspace.complain)
        workspace.opened.connect(self._finding.cancel)
        #: For the thumbnails, and for what is loaded and compiled ahead of need.
        self.thumbnails, self.backstage = Lane(), Lane()
        self.jobs: tuple[Jobs, ...] = (
            workspace.jobs,
            self.documents.jobs,
            workspace.exports,
            self._finding,
            self.inbox.jobs,
            self.searches.jobs,
        )
        #: Those whose results nobody would miss.
        self._previews = (
            *(self.viewer.lane, self.viewer.finder.lane, self.inspector.near, self.inspector.far),
            *(self.documents.checks, self.watch.lane, self.thumbnails, self.backstage),
        )

    @property
    def idle(self) -> bool:
        """Whether all that was asked for has been done and shown."""
        working = any(jobs.working for jobs in self.jobs)
        return not working and all(lane.idle for lane in (*self._previews, self.documents.saves))

    def classify(self, paths: Sequence[Path]) -> None:
        """Add new images to the list, for the model in use, whichever kind it is."""
        if self.workspace.result is None:
            self.workspace.complain("Train or open a model first: then it can classify images.")
        else:
            self._finding.enqueue("Finding images", finding_images(paths), self._list)

    def _list(self, files: list[Path]) -> None:
        (self.searches if self.viewer.finder.detector else self.inbox).add(files)

    def rehearse(self) -> None:
        """Train on a few of the open images, so that the kernels are ready for Train."""
        catalogue, settings = self.workspace.catalogue, self.workspace.settings
        deep = any(feature.descriptor.backbone for feature in settings.features)
        if catalogue and not (deep or settings.detection.enabled):
            self.backstage.submit("rehearsal", lambda: _rehearsal(catalogue, settings))

    def close(self) -> None:
        self.watch.stop()
        for jobs in self.jobs:
            jobs.cancel()
        for lane in self._previews:
            lane.clear()


def _rehearsal(catalogue: Catalogue, settings: Settings) -> Work[None]:
    from llmm_core.classifier.overrides import changed
    from llmm_core.experiments.fitting import fit

    train = catalogue.splits.train
    ends = {*range(_REHEARSED_IMAGES), *range(len(train) - _REHEARSED_IMAGES, len(train))}
    few = train.subset(sorted(ends & {*range(len(train))}))
    fisher = min(2, settings.model.fisher_densities)
    brief = {"steps": 1, "model.densities": 2, "fisher_densities": fisher, "folds": 1}
    with suppress(InputError):
        _, outcome = yield from fit(few, changed(settings, brief), cache=Cache(gigabytes=0))
        outcome.classifier.explain(few.files[0])

"""The pile behind Sort: it is described once, and learned again after every answer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Jobs, Lane, watched
from classifire.workspace.project.answers import Answers
from classifire.workspace.project.project import Project
from classifire.workspace.project.workspace import Workspace
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.finding import find_images
from llmm_core.data.images.source import Source
from llmm_core.features.backbones import weights
from llmm_core.features.backbones.backbone import Backbone
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings
from llmm_core.wording import counted

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Learned
    from llmm_core.labelling.pile import Pile


class Sorter(QObject):
    """It works only while Sort is in front, but finishes the describing that it has begun."""

    #: What is `learned`, or how far the describing has got.
    changed = Signal()
    #: Other images or features are wanted, and what was learned is gone.
    restarted = Signal()
    #: The grid is asked to show only some images: a title, and their rows.
    picked = Signal(str, object)

    def __init__(self, workspace: Workspace, answers: Answers) -> None:
        super().__init__()
        self._workspace, self._answers = workspace, answers
        self.jobs, self.lane = Jobs(), Lane()
        self._attending = False
        self._forget()
        self.jobs.failed.connect(self._fail)
        self.jobs.changed.connect(self.changed)
        self.lane.failed.connect(workspace.complain)
        workspace.opened.connect(self._forget)
        workspace.changed.connect(self._keep_up)

    @property
    def sortable(self) -> bool:
        """Whether there are images, and each has one class at most."""
        catalogue = self._workspace.catalogue
        return catalogue.labelling == "classes" if catalogue else bool(self.images)

    @property
    def settled(self) -> bool:
        """Whether what is `learned` follows from all answers and all images described so far."""
        return self.learned is not None and self._asked is self._answered

    @property
    def whole(self) -> bool:
        """Whether every image that can be read has its suggestion."""
        return self.described and self.learned is not None and self.learned.pile is self._pile

    @property
    def missing_weights(self) -> Backbone | None:
        """A network that the settings ask for, and that would have to be downloaded."""
        wanted = self._workspace.settings.backbones
        return next((own for own in wanted if not weights.weights_path(own).exists()), None)

    def attend(self, attending: bool) -> None:
        self._attending = attending
        self._keep_up()

    def describe(self) -> None:
        """Begin, or go on after a stop. It downloads the `missing_weights`."""
        self.problem, self.described = "", False
        work = self._describing(list(self.images), self._workspace.settings)
        self.jobs.start("Looking at the images", work, self._take_whole)

    def add(self, paths: Sequence[Path]) -> None:
        """The images at and below `paths` join the pile."""
        workspace = self._workspace

        def find() -> Work[list[Path]]:
            yield Progress("Finding images", 0, 0)
            return list(find_images([path.absolute() for path in paths]))

        def join(files: list[Path]) -> None:
            fresh = [file for file in files if file not in self.images]
            if fresh:
                workspace.edit("add images", pile=workspace.project.pile.with_files(fresh))
            workspace.tell(f"Added {counted(len(fresh), 'new image')} to the pile.")

        self._answers.jobs.enqueue("Finding images", find(), join)

    def reread(self) -> None:
        """Some files hold other pictures."""
        self._forget()
        self._keep_up()

    def pick(self, title: str, rows: Sequence[int]) -> None:
        self.picked.emit(title, rows)

    def label(
        self,
        labels: Mapping[Source, str],
        checks: Collection[Source] = (),
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """In one step that can be undone. `checks` were asked as random checks."""
        catalogue, learned = self._workspace.catalogue, self.learned
        known = catalogue.by_file if catalogue else {}

        def sample(file: Source, name: str) -> Sample:
            row = learned.rows.get(file) if learned else None
            seen = known[file].sample if file in known else None
            seen = learned.pile.samples[row] if learned and row is not None else seen
            return Sample(file, (name,), facts=seen.facts if seen else None)

        def changes(project: Project, found: Dataset) -> dict[str, Any]:
            keys = {sample.key for sample in found.samples if sample.source in checks}
            return {"pile": replace(project.pile, checks=project.pile.checks | keys)}

        samples = tuple(sample(file, name) for file, name in labels.items())
        names = tuple(sorted(set(labels.values())))
        title = f"label {counted(len(samples), 'image')}"
        self._answers.give(title, Dataset(samples, names), changes, lambda _: then())

    def _forget(self) -> None:
        #: All images of the project, labelled or not, as an ordered set.
        self.images: Collection[Source] = ()
        self.learned: Learned | None = None
        #: Why the describing has failed, if it has.
        self.problem = ""
        self._pile: Pile | None = None
        #: Whether the describing has come to its end.
        self.described = False
        #: The features, and the state of the project, that the work under way is for.
        self._features: object = None
        self._seen: tuple[object, ...] = ()
        self._asked = self._answered = object()
        self.lane.clear()
        self.jobs.cancel()
        self.restarted.emit()

    def _keep_up(self) -> None:
        project = self._workspace.project
        state = project.catalogue, project.pile, project.settings
        if not self._attending or state == self._seen:
            return
        images, features = project.pile.images(project.catalogue), project.settings.encoding
        if features != self._features or images != self.images:
            self._forget()
            self.images, self._features = images, features
            if self.sortable and not self.missing_weights:
                self.describe()
        elif self.sortable and not (self._pile or self.jobs.busy or self.missing_weights):
            self.describe()
        self._seen = state
        self._learn()
        self.changed.emit()

    def _describing(self, images: list[Source], settings: Settings) -> Work[Pile]:
        from llmm_core.labelling.pile import PileSoFar, describe_pile

        def watch(progress: Progress) -> None:
            if isinstance(progress, PileSoFar):
                self.jobs.deliver(partial(self._take, progress.pile))

        return (yield from watched(describe_pile(images, settings, self._workspace.cache), watch))

    def _take(self, pile: Pile) -> None:
        if pile is not self._pile and len(pile) >= len(self._pile or ()):
            self._pile = pile
            self._learn()

    def _take_whole(self, pile: Pile) -> None:
        self.described = True
        self._take(pile)
        self._workspace.report_left_out(pile.rejected)

    def _fail(self, problem: str) -> None:
        self.problem = problem

    def _learn(self) -> None:
        if (pile := self._pile) is None or not self.sortable:
            return
        project, earlier = self._workspace.project, self.learned
        self._asked = asked = object()

        def learn() -> Learned:
            from classifire.workspace.sorting.learned import Learned

            return Learned.of(pile, project.catalogue, project.pile.checks, earlier)

        def take(learned: Learned) -> None:
            self.learned, self._answered = learned, asked
            self.changed.emit()

        self.lane.submit("learn", learn, take)

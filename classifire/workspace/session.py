"""The parts of what one window has open."""

from collections.abc import Callable, Iterable

from classifire.workspace.camera.inbox import Inbox
from classifire.workspace.documents.documents import Documents
from classifire.workspace.jobs import Jobs, Lane
from classifire.workspace.predicting.predictions import Predictions
from classifire.workspace.predicting.review import Review
from classifire.workspace.project.answers import Answers
from classifire.workspace.project.image_watch import ImageWatch
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.sorting.sorter import Sorter
from classifire.workspace.tasks.request import Tab
from classifire.workspace.tasks.support import Tasks, TaskSupport
from classifire.workspace.training.sweeps import Sweeps
from classifire.workspace.training.training import Training
from classifire.workspace.viewing.inspector import Inspector
from classifire.workspace.viewing.navigation import Navigation
from classifire.workspace.viewing.viewer import Viewer


class Session:
    def __init__(self, tasks: Iterable[Callable[["Session"], TaskSupport]] = ()) -> None:
        self.workspace = workspace = Workspace()
        self.tasks = Tasks()
        self.documents = Documents(workspace)
        self.watch = ImageWatch(workspace)
        self.training = Training(workspace, self.watch, self.tasks)
        self.sweeps = Sweeps(workspace, self.training)
        self.viewer = Viewer(workspace, self.training, self.tasks)
        self.answers = Answers(workspace)
        self.sorter = Sorter(workspace, self.answers)
        self.inspector = Inspector(workspace, self.training)
        self.predictions = Predictions(workspace, self.tasks)
        self.review = Review(workspace, self.predictions, self.answers)
        # Last, so that the others have forgotten the old project before a tab of the new one shows.
        self.navigation = Navigation(workspace, self.viewer)
        self.jobs: tuple[Jobs, ...] = (
            *(workspace.jobs, self.documents.jobs, workspace.exports),
            *(self.predictions.finding, self.predictions.jobs),
            *(self.sorter.jobs, self.answers.jobs),
        )
        #: Those whose results nobody would miss.
        self._previews = [self.viewer.lane, self.inspector.near, self.inspector.far]
        self._previews += [self.documents.checks, self.watch.lane, self.sorter.lane]
        #: For what is loaded and compiled ahead of need.
        self.backstage = self.new_lane()
        self.inbox = Inbox(workspace, self.predictions, self.new_lane())
        self.inbox.replaced.connect(self.watch.replaced)
        self.documents.leaving.connect(self.inbox.pause)
        self.tasks += [make(self) for make in tasks]
        self.watch.replaced.connect(self.viewer.reload)
        self.watch.replaced.connect(self.sorter.reread)
        self.navigation.changed.connect(self._follow_tab)
        for task in self.tasks:
            task.refocused.connect(self.viewer.refocus)

    def _follow_tab(self) -> None:
        """Under Sort the data changes with every key, and is checked only afterwards."""
        sorting = self.navigation.tab is Tab.SORT
        self.sorter.attend(sorting)
        self.documents.postpone_check(sorting)

    def new_lane(self) -> Lane:
        """For previews, which `idle` waits for and `close` drops."""
        self._previews.append(Lane())
        return self._previews[-1]

    @property
    def idle(self) -> bool:
        """Whether all that was asked for has been done and shown."""
        working = any(jobs.working for jobs in self.jobs)
        return not working and self.settled and self.documents.saves.idle

    @property
    def settled(self) -> bool:
        """Whether every view shows what it has asked for."""
        return all(lane.idle for lane in self._previews)

    def warm_up(self) -> None:
        """Get the kernels ready for Train."""
        catalogue, settings = self.workspace.catalogue, self.workspace.settings
        if catalogue and (work := self.tasks.of(settings).warming_up(catalogue, settings)):
            self.backstage.submit("warm-up", lambda: work)

    def close(self) -> None:
        self.watch.stop()
        for jobs in self.jobs:
            jobs.cancel()
        for lane in self._previews:
            lane.clear()

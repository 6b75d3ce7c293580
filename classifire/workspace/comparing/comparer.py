"""Which two models are compared and on which image, and what follows from that."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from classifire.workspace.comparing.changed_patches import Changes, changes_between
from classifire.workspace.comparing.contenders import Contender, moments_of, start_among
from classifire.workspace.comparing.scoring import Score, scoring
from classifire.workspace.jobs import Lane
from classifire.workspace.project.project import Result
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Mode, Request
from classifire.workspace.tasks.support import Tasks
from classifire.workspace.training.training import Training
from classifire.workspace.viewing.scene import ImageScene, SceneMaker
from classifire.workspace.viewing.whole_image import whole_scene
from llmm_core.encoding.store import FeatureStore
from llmm_core.experiments.comparing import Pair


class SideBySide(NamedTuple):
    pair: Pair
    scenes: tuple[ImageScene, ImageScene]
    changes: Changes


class Comparer(QObject):
    #: The contenders, or their score.
    changed = Signal()
    #: `side_by_side` is another.
    drawn = Signal()

    def __init__(
        self, workspace: Workspace, training: Training, tasks: Tasks, lanes: tuple[Lane, Lane]
    ) -> None:
        super().__init__()
        self._workspace, self._training, self._tasks = workspace, training, tasks
        # Two, so that the pictures need not wait until all images are measured.
        self._scoring, self._drawing = lanes
        self.mode = Mode.EVIDENCE
        self._forget()
        workspace.opened.connect(self._forget)

    def _forget(self) -> None:
        self._scoring.clear()
        self._drawing.clear()
        #: Two, once there is a run.
        self.contenders: list[Contender] = []
        self.score: Score | None = None
        #: Why there is no score, and why there are no pictures.
        self.score_problem = self.picture_problem = ""
        self.pair: Pair | None = None
        self.side_by_side: SideBySide | None = None
        self._newest = 0
        self._moments: dict[Result, list[Contender]] = {}
        self._scene_makers = SceneMaker(), SceneMaker()
        # Not the workspace's, from which it would push the training images.
        self._store = FeatureStore(self._workspace.cache)

    def moments(self, result: Result) -> list[Contender]:
        if result not in self._moments:
            in_use = result is self._workspace.result and not self._training.running
            self._moments[result] = moments_of(result, self._training.history if in_use else None)
        return self._moments[result]

    def keep_up(self) -> None:
        """A new run is held against the one before it or, if it is the first, its own start."""
        results, newest = self._workspace.project.results, self._workspace.last_number
        gone = any(each.result not in results for each in self.contenders)
        if not results:
            self._forget()
        elif gone or newest != self._newest or not self.contenders:
            self.choose_runs(results[-2:][0], results[-1])

    def choose_runs(self, first: Result, second: Result) -> None:
        self._newest, self._moments = self._workspace.last_number, {}
        old = start_among(self.moments(first)) if first is second else self.moments(first)[-1]
        self._begin([old, self.moments(second)[-1]])

    def choose(self, side: int, contender: Contender) -> None:
        self._begin([contender if at == side else old for at, old in enumerate(self.contenders)])

    def show(self, pair: Pair | None) -> None:
        self.pair = pair
        self._draw()

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self._draw()

    def _begin(self, contenders: list[Contender]) -> None:
        self.contenders, self.score, self.score_problem = contenders, None, ""
        self._scoring.clear()
        work = partial(scoring, contenders[0], contenders[1], self._store)
        self._scoring.submit("score", work, self._take_score, self._lack_score)
        # What other models said of the image in view no longer holds.
        self.show(self.pair and Pair(self.pair.sample))
        self.changed.emit()

    def _take_score(self, score: Score) -> None:
        self.score = score
        self.changed.emit()

    def _lack_score(self, problem: str) -> None:
        self.score_problem = problem
        self.changed.emit()

    def _draw(self) -> None:
        if self.pair is None or not self.contenders:
            self._drawing.clear()
            self._take_pictures(None)
            return
        requests = [self._request(self.pair, side) for side in (0, 1)]
        work = partial(self._side_by_side, self.pair, requests, self.contenders)
        self._drawing.submit("pictures", work, self._take_pictures, self._lack_pictures)

    def _request(self, pair: Pair, side: int) -> Request:
        contender, labels = self.contenders[side], pair.sample.labels
        named = contender.earlier or self._workspace.project.named_model(contender.result)
        label = next(iter(labels), None)
        if contender.result.predictor.task == "tags":
            # The tag that one of them got wrong.
            label = next((each.label for each in reversed(pair.mistakes) if each), label)
        models = ((contender.title, pair.judges[side] or named),)
        return Request(pair.sample.source, self.mode, self._workspace.settings, models, label=label)

    def _side_by_side(
        self, pair: Pair, requests: list[Request], contenders: list[Contender]
    ) -> SideBySide:
        """On the lane's thread."""
        truth = next((each.layers for each in pair.mistakes if each), ())

        def draw(side: int, request: Request) -> ImageScene:
            task = self._tasks.of(contenders[side].result.settings)
            return whole_scene(self._scene_makers[side], request, task, truth)

        new, first = draw(1, requests[1]), requests[0]
        one_run = contenders[0].result is contenders[1].result
        if judgement := new.panels[-1].judgement:
            first = replace(first, label=judgement.label, part=judgement.part if one_run else None)
        old = draw(0, first)
        same_densities = one_run and first.mode is Mode.ALIGNMENT
        return SideBySide(
            pair, (old, new), changes_between(old.panels[-1], new.panels[-1], same_densities)
        )

    def _take_pictures(self, pictures: SideBySide | None) -> None:
        self.side_by_side, self.picture_problem = pictures, ""
        self.drawn.emit()

    def _lack_pictures(self, problem: str) -> None:
        self.side_by_side, self.picture_problem = None, problem
        self.drawn.emit()

"""The one trainer: it runs the stages of a schedule and yields a `Step` for each move.

The model learns from all training images. Beside it, *fold models* take the same moves, each
without one fold of the images. Their scores on those folds are the validation figures, which drive
early stopping and calibration. Test images are only scored, so they cannot change anything.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.progress import Progress, Work
from llmm_core.threads import map_threads, single_blas
from llmm_core.training.criterion import error_rate, image_weights, mmi
from llmm_core.training.stage import Learner, Move, Stage
from llmm_core.training.step import BEST, Steering, Step

_SECONDS_BETWEEN_YIELDS = 0.1
_MOST_WATCHED = 400
#: Error rates are estimated from this many times the patches that training samples.
_WATCHED_PATCHES = 3
#: Most happens early, so these first steps all get a test error.
_EARLY_STEPS = 40


@dataclass(frozen=True)
class Fold:
    """A learner and images that it does not see. With validation data it is the main one."""

    learner: Learner
    held_out: Corpus


class Trainer:
    """Moves a learner and those of its folds through the same stages.

    With a `patch_share` below 1, error rates are estimates from a fixed sample of patches. If
    `resuming`, learners that come with a model skip the stages that would start one.
    """

    def __init__(
        self,
        learner: Learner,
        folds: Sequence[Fold] = (),
        test: Corpus | None = None,
        *,
        patch_share: float = 1,
        patience: int | None = None,
        first_number: int = 0,
        resuming: bool = True,
        steering: Steering | None = None,
        restore: Callable[[Step], object] | None = None,
    ) -> None:
        self.learner, self._folds, self._patience = learner, folds, patience
        self._number, self._restore = first_number, restore
        self._steering = steering or Steering(test_every=1)
        self._last: Step | None = None
        self._unmeasured: Step | None = None
        self._interim_steps = 0
        self._learners = [learner, *(t.learner for t in folds if t.learner is not learner)]
        self._resumed = [resuming and each.model is not None for each in self._learners]
        watched = partial(_watched, patch_share=patch_share)
        corpora = [learner.corpus, *(fold.held_out for fold in folds)]
        self._train, *self._held_out = map_threads(watched, corpora)
        self._test = watched(test) if test and self._steering.test_every else None

    def run(self, schedule: Sequence[Stage]) -> Work[Step]:
        """Run all stages and return the last step."""
        for stage in schedule:
            yield from self._run(stage)
        return self._measured(self._last or self._step("Scoring", 1, 1, Move()))

    def run_stage(self, stage: Stage) -> Work[Step | None]:
        """Run one stage and return its last step, if it made any."""
        last = yield from self._run(stage)
        return last and self._measured(last)

    def _run(self, stage: Stage) -> Work[Step | None]:
        runs = {
            index: self._moves(stage, learner)
            for index, learner in enumerate(self._learners)
            if not (stage.starts and self._resumed[index])
        }
        last = best = None
        while runs and not self._stopped:
            done = last.done if last else 0
            moves = yield from _move_all(runs, Progress(stage.name, done, stage.moves))
            runs = {index: runs[index] for index in moves}
            if 0 not in moves:
                continue
            move = moves[0]
            if move.interim and not self._stopped:
                last = self._interim(done, move)
                yield last
                if not self._stopped:
                    continue
            last = self._step(stage.name, done + 1, stage.moves, move)
            patience = self._patience if stage.stoppable and self._folds else None
            if not (self._steering.watched or patience):
                yield Progress(last.stage, last.done, last.total)
                continue
            last = self._measured(last)
            yield last
            if patience:
                if best is None or last.errors["validation"] < best.errors["validation"]:
                    best = last
                elif last.done - best.done >= patience:
                    break
        if best is not None and best is not last and not self._stopped:
            self.learner.model = best.model
            for fold, model in zip(self._folds, best.fold_models, strict=True):
                fold.learner.model = model
            move = Move(BEST, best.criterion, best.errors["train"])
            last = self._step(stage.name, stage.moves, stage.moves, move, repeats=best.number)
            last = self._measured(last)
            yield last
        return last

    @property
    def _stopped(self) -> bool:
        return self._last is not None and self._steering.stop.is_set()

    def _moves(self, stage: Stage, learner: Learner) -> Iterator[Move | None]:
        for move in stage.run(learner):
            unwanted = move and move.interim and not self._steering.interim_steps
            yield None if unwanted else move

    def _interim(self, done: int, move: Move) -> Step:
        """Measuring it would take longer than making it. It keeps the last step's calibration."""
        assert self._last is not None, "a stage does not begin with an interim move"
        number, self._number = self._number, self._number + 1
        self._interim_steps += 1
        unmeasured = replace(self._last, event="", criterion=math.nan, errors={}, fold_models=())
        return replace(
            unmeasured,
            done=done,
            number=number,
            model=self.learner.current,
            note=move.note,
            gaussians=move.gaussians,
        )

    def _step(
        self, stage: str, done: int, total: int, move: Move, repeats: int | None = None
    ) -> Step:
        """With only the figures that the move knows. See `_measured`."""
        criterion = math.nan if move.criterion is None else move.criterion
        errors = {} if move.criterion is None else {"train": move.error or 0.0}
        number, self._number = self._number, self._number + 1
        figures = number, move.event, criterion, errors
        fold_models = tuple(fold.learner.current for fold in self._folds)
        models = self.learner.current, fold_models, None, self._restore
        self._last = Step(stage, done, total, *figures, *models, move.note, move.gaussians, repeats)
        self._unmeasured = self._last
        return self._last

    @single_blas
    def _measured(self, step: Step) -> Step:
        if step is not self._unmeasured:
            return step
        criterion, errors, held_out = step.criterion, dict(step.errors), None
        if not errors:
            scores, truth = step.model.scores(self._train), self._train.truth
            value, _ = mmi(scores, truth, image_weights(truth, self._train.choices, False))
            criterion = value * len(self.learner.corpus) / len(truth)
            errors["train"] = error_rate(scores, truth)
        if step.fold_models:
            pairs = zip(step.fold_models, self._held_out, strict=True)
            folds = [each.scores(images) for each, images in pairs]
            held_out = np.concatenate(folds), np.concatenate([f.truth for f in self._held_out])
            errors["validation"] = error_rate(*held_out)
        early = step.number - self._interim_steps < _EARLY_STEPS
        if self._test and (step.event or early or not step.number % self._steering.test_every):
            errors["test"] = error_rate(step.model.scores(self._test), self._test.truth)
        self._last = replace(step, criterion=criterion, errors=errors, held_out=held_out)
        return self._last


def _watched(corpus: Corpus, patch_share: float) -> Corpus:
    if patch_share == 1:
        return corpus
    random = np.random.default_rng(0)
    images = np.sort(random.permutation(len(corpus))[:_MOST_WATCHED])
    return corpus.subset(images).sample(min(1, _WATCHED_PATCHES * patch_share), random)


def _move_all(runs: dict[int, Iterator[Move | None]], waiting: Progress) -> Work[dict[int, Move]]:
    """The next move of every run that has one, made side by side."""
    moves: dict[int, Move] = {}
    pending = list(runs)
    while pending:
        deadline = time.monotonic() + _SECONDS_BETWEEN_YIELDS

        def unfinished(index: int, deadline: float = deadline) -> bool:
            for move in runs[index]:
                if move is not None:
                    moves[index] = move
                    return False
                if time.monotonic() > deadline:
                    return True
            return False

        again = map_threads(unfinished, pending)
        pending = [index for index, more in zip(pending, again, strict=True) if more]
        if pending:
            yield waiting
    return dict(sorted(moves.items()))

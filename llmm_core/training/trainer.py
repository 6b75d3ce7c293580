"""The one trainer: it runs the stages of a schedule and yields a `Step` for each move.

The model learns from all training images. Beside it, *twins* take the same moves, each without
one fold of the images. Their scores on those folds are the validation figures, which drive early
stopping and calibration. Test images are only scored, so they cannot change anything.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model
from llmm_core.progress import Progress, Work
from llmm_core.threads import map_threads, single_blas
from llmm_core.training.criterion import error_rate, image_weights, mmi
from llmm_core.training.stage import Learner, Move, Stage

_SECONDS_BETWEEN_YIELDS = 0.1
_MOST_WATCHED = 400
#: Error rates are estimated from this many times the patches that training samples.
_WATCHED_PATCHES = 3


@dataclass(frozen=True)
class Step(Progress):
    """The state of training after move `done` of its stage."""

    #: Counts through all stages, from 0.
    number: int
    #: What is worth a mark on the curve, such as "split" or "LLMM"; mostly empty.
    event: str
    #: F on the training images, which training maximises.
    criterion: float
    #: Error rates under "train", and under "validation" and "test" where there are such images.
    errors: dict[str, float]
    model: Model = field(repr=False)
    twins: tuple[Model, ...] = field(default=(), repr=False)
    #: The scores and the truth behind the validation error.
    held_out: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Fold:
    """A learner and images that it does not see. With validation data it is the main one."""

    learner: Learner
    held_out: Corpus


class Trainer:
    """Moves a learner and its twins through the same stages.

    With a `patch_share` below 1, error rates are estimates from a fixed sample of patches. If
    `resuming`, learners that come with a model skip the stages that would start one.
    """

    def __init__(
        self,
        learner: Learner,
        twins: Sequence[Fold] = (),
        test: Corpus | None = None,
        *,
        patch_share: float = 1,
        patience: int | None = None,
        first_number: int = 0,
        resuming: bool = True,
    ) -> None:
        self.learner, self._twins, self._patience = learner, twins, patience
        self._number = first_number
        self._learners = [learner, *(t.learner for t in twins if t.learner is not learner)]
        self._resumed = [resuming and each.model is not None for each in self._learners]
        self._train = _watched(learner.corpus, patch_share)
        self._test = None if test is None else _watched(test, patch_share)
        self._held_out = [_watched(twin.held_out, patch_share) for twin in twins]

    def run(self, schedule: Sequence[Stage]) -> Work[Step]:
        """Run all stages and return the last step."""
        last = None
        for stage in schedule:
            last = (yield from self.run_stage(stage)) or last
        return last or self._step("Scoring", 1, 1, Move())

    def run_stage(self, stage: Stage) -> Work[Step | None]:
        """Run one stage and return its last step, if it made any."""
        runs = {
            index: stage.run(learner)
            for index, learner in enumerate(self._learners)
            if not (stage.starts and self._resumed[index])
        }
        last = best = None
        while runs:
            done = last.done if last else 0
            moves = yield from _move_all(runs, Progress(stage.name, done, stage.moves))
            runs = {index: runs[index] for index in moves}
            if 0 not in moves:
                continue
            last = self._step(stage.name, done + 1, stage.moves, moves[0])
            yield last
            if stage.stoppable and self._patience and self._twins:
                if best is None or last.errors["validation"] < best.errors["validation"]:
                    best = last
                elif last.done - best.done >= self._patience:
                    break
        if best is not None and best is not last:
            self.learner.model = best.model
            for twin, model in zip(self._twins, best.fold_models, strict=True):
                twin.learner.model = model
            last = self._step(stage.name, stage.moves, stage.moves, Move("best on validation"))
            yield last
        return last

    @single_blas
    def _step(self, stage: str, done: int, total: int, move: Move) -> Step:
        model, twins = self.learner.current, tuple(twin.learner.current for twin in self._twins)
        criterion, errors, held_out = move.criterion, {"train": move.error or 0.0}, None
        if criterion is None:
            scores, truth = model.scores(self._train), self._train.truth
            value, _ = mmi(scores, truth, image_weights(truth, self._train.choices, False))
            criterion = value * len(self.learner.corpus) / len(truth)
            errors["train"] = error_rate(scores, truth)
        if twins:
            folds = [each.scores(fold) for each, fold in zip(twins, self._held_out, strict=True)]
            held_out = np.concatenate(folds), np.concatenate([f.truth for f in self._held_out])
            errors["validation"] = error_rate(*held_out)
        if self._test is not None:
            errors["test"] = error_rate(model.scores(self._test), self._test.truth)
        number, self._number = self._number, self._number + 1
        return Step(
            stage, done, total, number, move.event, criterion, errors, model, twins, held_out
        )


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

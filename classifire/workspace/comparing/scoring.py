"""Measuring two contenders on the same images, from which neither has learned."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from classifire.workspace.comparing.contenders import Contender
from classifire.workspace.project.project import MEASURED
from classifire.workspace.tasks.request import predictor_of
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.experiments.comparing import Comparison, compare
from llmm_core.progress import Work
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.measuring import evaluating, unseen

_NO_IMAGES = (
    "Mistakes can be compared only on images that neither model learned from. "
    "Move some images to Test, or open test data, and train again."
)


class Score(NamedTuple):
    comparison: Comparison
    #: "test" or "validation".
    split: str
    #: Whether fold models gave the answers, in the place of the runs' own.
    by_fold_models: bool = False

    @property
    def judges_lost(self) -> bool:
        """Whether those models are gone, as they are once a project has been opened again."""
        return self.by_fold_models and not all(self.comparison.pairs[0].judges)


def scoring(first: Contender, second: Contender, store: FeatureStore) -> Work[Score]:
    """On test images if either has any, and otherwise on the validation images."""
    both = first, second
    for split in ("test", "validation"):
        known = [_held_out(each, split) for each in both]
        if latest := known[1] or known[0]:
            evaluations = []
            for each, own in zip(both, known, strict=True):
                evaluations.append((yield from _measured(each, own, latest.data, store)))
            return Score(compare(evaluations[0], evaluations[1], store.cache), split)
    old, new = (
        None if each.earlier else each.result.evaluations.get("validation") for each in both
    )
    if old is None or new is None:
        raise InputError(_NO_IMAGES)
    return Score(compare(old, new, store.cache), "validation", by_fold_models=True)


def _held_out(contender: Contender, split: str) -> Evaluation | None:
    """The run's answers on images that its own model has not learned from."""
    result = contender.result
    if split == "test" and MEASURED in result.evaluations:
        return result.evaluations[MEASURED]
    return None if result.by_fold_models(split) else result.evaluations.get(split)


def _measured(
    contender: Contender, own: Evaluation | None, data: Dataset, store: FeatureStore
) -> Work[Evaluation]:
    """On `data` or, if they share images with that, on those of the run's `own` evaluation."""
    predictor = predictor_of(contender.model)
    if own is None or own.data.keys.isdisjoint(data.keys):
        given = contender.result.catalogue
        # Beside its training images, so that copies of those are found.
        measured = Splits(given.splits.train, test=data) if given else data
        learner = replace(predictor, learned=contender.result.predictor.learned)
        return (yield from evaluating(learner, measured, store))
    if not contender.earlier:
        return own
    whole = own.as_given or own
    evaluation = yield from predictor.settings.task.evaluate_again(predictor, whole.data, store)
    seen = frozenset(sample.key for sample in compress(whole.data.samples, whole.seen))
    return unseen(evaluation, seen)

"""The one route by which Python, the command line and the window train, whatever the task."""

import time
from dataclasses import replace

from llmm_core.data import splits
from llmm_core.data.audit.check import data_warnings
from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.unlabelled import partly_labelled_warnings, to_learn_from
from llmm_core.encoding.store import FeatureStore
from llmm_core.progress import Progress, Work
from llmm_core.task.contract import Fit, Job
from llmm_core.task.measuring import unseen, with_copies
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings
from llmm_core.training.step import Steering


def fit(
    data: Splits | Dataset,
    settings: Settings,
    *,
    store: FeatureStore | None = None,
    steering: Steering | None = None,
    start: Predictor | None = None,
    earlier: Fit | None = None,
    further: bool = False,
    compare: bool = False,
    hold_out: bool = False,
    test: bool = True,
) -> Work[Fit]:
    """Check, scan, learn and measure, yielding `Progress` and, with a `steering`, each `Step`.

    With `hold_out`, data that has no test images gives up a seeded fifth. Without `test`, the test
    images are only checked for leaks. `Job` describes the other parameters.
    """
    begun, store, warnings = time.monotonic(), store or FeatureStore(), []
    data = to_learn_from(data, settings.task.unlabelled_class)
    steering = steering or Steering(watched=False)
    job = Job(data, settings, store, steering, start, earlier, further, compare)
    settings.task.check(job)
    data = yield from scan_splits(data, store.cache, keep_pixels=settings.image.is_usual)
    yield Progress("Looking for duplicates", 0, 0)
    # One search serves the leaks, the held-out fifth and the folds.
    store.copies(*data.parts.values())
    if not data.test:
        warnings += partly_labelled_warnings(len(data.train), len(data.unlabelled))
    if hold_out and data.train and not data.test:
        train, held = splits.hold_out(data.train, settings.seed, store.copies(data.train))
        data = replace(data, train=train, test=held or None)
        if not held:
            warnings.append("The classes have too few images to spare any, so none was held out.")
    fitted = yield from settings.task.fit(
        replace(job, data=data if test else replace(data, test=None))
    )
    warnings += _unheeded_marks(job)
    warnings += splits.one_group_warnings(data)
    warnings += data_warnings(data, store.copies(*data.parts.values()))
    learned = fitted.data.train.keys | (start.learned if start else frozenset())
    fitted = _without_seen(fitted, learned | with_copies(data, learned, store))
    warnings += [warning for each in fitted.evaluations.values() for warning in each.warnings]
    validation = fitted.evaluations.get("validation")
    predictor = replace(
        fitted.predictor, learned=learned, validation=validation.as_json() if validation else {}
    )
    return replace(
        fitted,
        predictor=predictor,
        warnings=(*fitted.warnings, *warnings),
        seconds=time.monotonic() - begun,
    )


def _unheeded_marks(job: Job) -> list[str]:
    if not job.data.train.has_marks:
        unused = any(part.has_marks for part in job.data.parts.values())
        return [
            "The model learns only from marks on training images, and no training image has any."
        ] * unused
    if not job.settings.task.heeds_marks:
        return [f"Marks have no effect on a {job.settings.task.kind} model."]
    return []


def _without_seen(fitted: Fit, seen: frozenset[str]) -> Fit:
    """Only the splits that were given can leak. Folds keep copies together by themselves."""
    evaluations = {
        role: unseen(evaluation, seen) if role in fitted.data.parts else evaluation
        for role, evaluation in fitted.evaluations.items()
    }
    baseline_test = fitted.baseline_test and unseen(fitted.baseline_test, seen)
    return replace(fitted, evaluations=evaluations, baseline_test=baseline_test)

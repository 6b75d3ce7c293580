"""Both halves of training, from the start or from a saved classifier."""

from dataclasses import replace

from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.learning import Outcome, learn
from llmm_core.classifier.overrides import differences
from llmm_core.classifier.preparation import Prepared, prepare
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

_FIXED = ("image", "features", "model", "training.mirror")


def fit(
    data: Splits | Dataset,
    settings: Settings,
    *,
    start: Classifier | None = None,
    cache: Cache | None = None,
) -> Work[tuple[Prepared, Outcome]]:
    """`prepare`, then `learn`."""
    data = data if isinstance(data, Splits) else Splits(data)
    if start is not None:
        data = _fitting(start, data, settings)
    pipeline, model = (start.pipeline, start.model) if start else (None, None)
    prepared = yield from prepare(data, settings, cache=cache, pipeline=pipeline)
    if start is not None and prepared.data.train.classes != start.classes:
        missing = next(name for name in start.classes if name not in prepared.data.train.classes)
        raise InputError(f"{data.train.origin}: has no image of the model's class {missing!r}")
    return prepared, (yield from learn(prepared, settings, model))


def _fitting(start: Classifier, data: Splits, settings: Settings) -> Splits:
    """`data` with the classes in the order of `start`, whose features and shape must stay."""
    for key in differences(settings, start.settings):
        converts = key == "model.kind" and start.settings.model.kind == "gmd"
        if key.startswith(_FIXED) and not converts:
            raise InputError(f"{key}: cannot change when going on from a saved model")
    train = data.train.labelled_as(start.labelling)
    train.truth(start.classes)
    return replace(data, train=replace(train, classes=start.classes))

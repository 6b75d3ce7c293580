"""Training in one call, whether of a classifier or of a detector."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.presets import DEFAULT_PRESET, preset
from llmm_core.classifier.relevance import without_effect
from llmm_core.classifier.training import fit
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.opening import open_data
from llmm_core.progress import Watcher, finish
from llmm_core.task.settings import Settings


def train(
    data: Splits | Dataset | Path | str,
    settings: Settings | str | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    start: Classifier | None = None,
    cache: Cache | None = None,
    watch: Watcher | None = None,
) -> Classifier:
    """Learn from labelled images, with `settings` or a preset's name, and `changes` by key.

    With a `start`, that classifier is trained further, by default with its own settings. `watch`
    is shown all progress, and each `Step`.
    """
    data = open_data(data) if isinstance(data, Path | str) else data
    settings = settings or (start.settings if start else DEFAULT_PRESET)
    settings = changed(preset(settings) if isinstance(settings, str) else settings, changes or {})
    for reason in without_effect(settings, changes or {}).values():
        warnings.warn(reason, stacklevel=2)
    data = replace(data, test=None) if isinstance(data, Splits) and watch is None else data
    if settings.detection.enabled:
        from llmm_core.detection import training

        training.refuse_start(start)
        detector = finish(training.fit(data, settings, cache=cache), watch)
        classifier, rejected = detector.classifier, detector.data.rejected
    else:
        prepared, outcome = finish(fit(data, settings, start=start, cache=cache), watch)
        classifier, rejected = outcome.classifier, prepared.data.rejected
    for entry in rejected:
        warnings.warn(f"Left out {entry}", stacklevel=2)
    return classifier

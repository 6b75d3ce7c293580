"""Training in one call."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.relevance import without_effect
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.images.decoding import ImageLike
from llmm_core.data.opening import open_data
from llmm_core.data.readers.arrays import labelled_images
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.experiments.fitting import fit
from llmm_core.experiments.upgrades import hint
from llmm_core.progress import Watcher
from llmm_core.registry import DEFAULT_PRESET, chosen_settings
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings
from llmm_core.threads import finish_for_caller
from llmm_core.training.step import Steering


def train(
    data: Splits | Dataset | Path | str | Sequence[ImageLike] | np.ndarray,
    settings: Settings | str | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    labels: Iterable[Any] | None = None,
    start: Predictor | None = None,
    cache: Cache | None = None,
    watch: Watcher | None = None,
) -> Any:
    """Learn from labelled images.

    Python's `warnings` name the files that are left out, the changes that have no effect, the leaks
    and shortcuts in the data, and a preset that would likely do better.

    Parameters:
        data: A path as `open_data` takes it, opened data, or images that have `labels`.
        settings: A preset's name or `Settings`. By default "accurate", or those of `start`.
        changes: Other values for some settings, by the keys of the settings reference.
        labels: For each image of `data`, its class, or a list of its tags.
        start: A model to train further.
        cache: Where features are kept on disk. By default, the user's cache folder.
        watch: Is shown all `Progress`, and each `Step` with its error on the test images.

    Returns:
        A `Classifier` or, with the preset "detector", an `ObjectDetector`. Its `validation` has
        the figures on held-out images.

    Raises:
        InputError: If the data or the settings cannot be used.

    >>> train("photos").validation["error_rate"] < 0.2
    True
    >>> random = np.random.default_rng(0)
    >>> arrays = [random.integers(0, peak, (64, 64), np.uint8) for peak in [40, 250] * 6]
    >>> train(arrays, labels=["dull", "lively"] * 6).predict(arrays[1]).label
    'lively'
    """
    data = _opened(data, labels)
    if settings is None:
        settings = start.settings if start else DEFAULT_PRESET
    settings = chosen_settings(settings, changes)
    for reason in without_effect(settings, changes or {}).values():
        warnings.warn(reason, stacklevel=2)
    store, steering = FeatureStore(cache), Steering(test_every=1, watched=bool(watch))
    work = fit(data, settings, store=store, steering=steering, start=start, test=bool(watch))
    fitted = finish_for_caller(work, watch)
    left_out = (f"Left out {entry}" for entry in fitted.data.rejected)
    for warning in filter(None, [*left_out, *fitted.warnings, hint(settings, fitted)]):
        warnings.warn(warning, stacklevel=2)
    return fitted.predictor


def _opened(data: Any, labels: Iterable[Any] | None) -> Splits | Dataset:
    if isinstance(data, Splits | Dataset | Path | str):
        if labels is not None:
            raise InputError(
                "labels: this data has its own labels; give labels= only with a list of images"
            )
        return open_data(data) if isinstance(data, Path | str) else data
    if labels is None:
        raise InputError("labels: a list of images needs one for each image")
    return labelled_images(data, labels)

"""Log-linear mixture models for images.

>>> data = open_data("photos")  # doctest: +SKIP
>>> classifier = train(data)  # doctest: +SKIP
>>> classifier.predict("new.jpg").label  # doctest: +SKIP

Names are imported when they are first used, so that the program starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from llmm_core.api import train as train
    from llmm_core.cache import Cache as Cache
    from llmm_core.classifier.classifier import Classifier as Classifier
    from llmm_core.classifier.presets import preset as preset
    from llmm_core.classifier.storage import load as load
    from llmm_core.data.opening import open_data as open_data
    from llmm_core.detection.evaluation import evaluate_boxes as evaluate_boxes
    from llmm_core.detection.findings import detect as detect
    from llmm_core.detection.findings import find as find
    from llmm_core.errors import InputError as InputError
    from llmm_core.task.settings import Settings as Settings

_HOMES = {
    "Cache": "cache",
    "Classifier": "classifier.classifier",
    "InputError": "errors",
    "Settings": "classifier.settings",
    "detect": "detection.findings",
    "evaluate_boxes": "detection.evaluation",
    "find": "detection.findings",
    "load": "classifier.storage",
    "open_data": "data.opening",
    "preset": "classifier.presets",
    "train": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""Log-linear mixture models for images.

>>> classifier = train(open_data("photos"))
>>> classifier.predict("new.jpg").label
'rings'

Names are imported when they are first used, so that the program starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from llmm_core.anomaly.finder import DefectFinder as DefectFinder
    from llmm_core.api import train as train
    from llmm_core.cache import Cache as Cache
    from llmm_core.classifier.classifier import Classifier as Classifier
    from llmm_core.classifier.learning import learn as learn
    from llmm_core.classifier.overlay import overlay as overlay
    from llmm_core.classifier.overrides import changed as changed
    from llmm_core.classifier.preparation import prepare as prepare
    from llmm_core.data.choices import AmbiguousDataError as AmbiguousDataError
    from llmm_core.data.choices import ReadingOptions as ReadingOptions
    from llmm_core.data.marks.files import with_marks as with_marks
    from llmm_core.data.opening import open_data as open_data
    from llmm_core.data.readers.arrays import labelled_images as labelled_images
    from llmm_core.detection.detector import ObjectDetector as ObjectDetector
    from llmm_core.detection.findings import detect as detect
    from llmm_core.detection.findings import find as find
    from llmm_core.detection.measuring import evaluate_boxes as evaluate_boxes
    from llmm_core.errors import InputError as InputError
    from llmm_core.experiments.crossval import cross_validate as cross_validate
    from llmm_core.experiments.estimators import BagClassifier as BagClassifier
    from llmm_core.experiments.estimators import ImageClassifier as ImageClassifier
    from llmm_core.experiments.sweep import sweep as sweep
    from llmm_core.experiments.tune import tune as tune
    from llmm_core.labelling.api import suggest as suggest
    from llmm_core.labelling.api import suspects as suspects
    from llmm_core.progress import finish as finish
    from llmm_core.registry import preset as preset
    from llmm_core.task.settings import Settings as Settings
    from llmm_core.task.storage import load as load
    from llmm_core.training.step import Step as Step

_HOMES = {
    "AmbiguousDataError": "data.choices",
    "BagClassifier": "experiments.estimators",
    "Cache": "cache",
    "Classifier": "classifier.classifier",
    "DefectFinder": "anomaly.finder",
    "ImageClassifier": "experiments.estimators",
    "InputError": "errors",
    "ObjectDetector": "detection.detector",
    "ReadingOptions": "data.choices",
    "Settings": "task.settings",
    "Step": "training.step",
    "changed": "classifier.overrides",
    "cross_validate": "experiments.crossval",
    "detect": "detection.findings",
    "evaluate_boxes": "detection.measuring",
    "find": "detection.findings",
    "finish": "progress",
    "labelled_images": "data.readers.arrays",
    "learn": "classifier.learning",
    "load": "task.storage",
    "open_data": "data.opening",
    "overlay": "classifier.overlay",
    "prepare": "classifier.preparation",
    "preset": "registry",
    "suggest": "labelling.api",
    "suspects": "labelling.api",
    "sweep": "experiments.sweep",
    "train": "api",
    "tune": "experiments.tune",
    "with_marks": "data.marks.files",
}
# The estimators need scikit-learn, which takes a second to import.
__all__ = [name for name, home in _HOMES.items() if home != "experiments.estimators"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

"""A trained detector: a classifier of windows, and the search that slides it over an image."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.account import illustrated
from llmm_core.classifier.explaining.explanation import Explanation
from llmm_core.data.images.decoding import ImageLike, size_of
from llmm_core.data.images.source import Contents
from llmm_core.detection.boxes import object_classes
from llmm_core.detection.findings import threshold_of
from llmm_core.detection.photos import explaining_image, predicting_image
from llmm_core.features.picture import LARGE_PIXELS
from llmm_core.progress import Work, finish
from llmm_core.task.names import DensityNames
from llmm_core.task.prediction import Prediction
from llmm_core.task.predictor import Predictor, reading
from llmm_core.task.settings import Settings
from llmm_core.threads import single_blas


@dataclass(frozen=True, eq=False)
class ObjectDetector(Predictor):
    """Finds objects. `train` gives one with the preset "detector", for `detect` and `find`.

    `predict` names the classes that it finds in a photograph, and takes a crop for one window.

    Attributes:
        classes: Those of the objects, and last the background.
        settings: All settings, with what training filled in or chose.
        validation: The figures on the validation images, such as `"mean_average_precision"`.

    >>> train("scenes/train.csv", quick_detector).predict("scenes/test-0.png").labels
    ('cross', 'ring')
    """

    windows: Classifier = field(repr=False)

    @classmethod
    def of(cls, windows: Classifier) -> Self:
        return cls(windows.classes, windows.settings, windows)

    @property
    def threshold(self) -> float:
        """The score from which a box counts."""
        return threshold_of(self.windows)

    @property
    def purpose(self) -> str:
        return f"to find {', '.join(object_classes(self.classes))}"

    def judge(self, contents: Contents) -> Prediction:
        return finish(self.judging(contents))

    def judging(self, contents: Contents) -> Work[Prediction]:
        return predicting_image(self.windows, contents)

    def finds_large(self, contents: Contents) -> bool:
        return math.prod(size_of(contents, self.settings.image)) > LARGE_PIXELS

    @single_blas
    def explain(self, image: ImageLike) -> Explanation:
        """Of a photograph: each class's score, divided among the patches of its strongest box."""
        return finish(self.explaining(image))

    def explaining(self, image: ImageLike) -> Work[Explanation]:
        with reading(image) as contents:
            return (yield from explaining_image(self.windows, contents))

    def illustrate(self, image: ImageLike, label: str | None = None) -> Prediction:
        return illustrated(self.explain(image), label)

    def tree(self) -> dict[str, Any]:
        return self.windows.tree()

    def with_density_names(self, names: DensityNames) -> Self:
        return replace(self, windows=self.windows.with_density_names(names))

    def with_settings(self, settings: Settings) -> Self:
        return replace(self, settings=settings, windows=self.windows.with_settings(settings))

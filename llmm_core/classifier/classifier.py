"""A trained classifier, of whole images or of a detector's windows."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from llmm_core.classifier.calibration import Calibration, group_scores
from llmm_core.classifier.explaining.account import illustrated
from llmm_core.classifier.explaining.explanation import Explanation
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.classifier.switches import Switches, heard, switched
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.dataset import Labelling
from llmm_core.data.images.decoding import ImageLike
from llmm_core.data.images.source import Contents
from llmm_core.encoding.familiarity import Familiarity
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.errors import InputError
from llmm_core.features.describing import Described
from llmm_core.features.picture import Picture
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.models.part import PatchScores
from llmm_core.progress import Work, finish
from llmm_core.task.exporting import Exporter
from llmm_core.task.names import DensityKey, DensityNames
from llmm_core.task.prediction import Prediction
from llmm_core.task.predictor import Predictor, reading
from llmm_core.threads import single_blas
from llmm_core.wording import counted

_STRONGEST_A_TILE = 4


@dataclass(frozen=True, eq=False)
class Classifier(Predictor):
    """Labels an image by the sum of its patches' scores. `train` and `load` give one.

    Attributes:
        classes: The names of the classes or tags.
        settings: All settings, with what training filled in or chose.
        validation: The figures on the validation images, such as `"error_rate"` and `"headline"`.

    >>> classifier = train("photos")
    >>> classifier.predict("new.jpg").label
    'rings'
    >>> evidence, bias = classifier.explain("new.jpg").evidence()
    """

    labelling: Labelling
    pipeline: Pipeline = field(repr=False)
    model: Model = field(repr=False)
    calibration: Calibration = field(repr=False)
    familiarity: Familiarity = field(repr=False)
    #: The calibrated scores and the truth of the validation images, if there were any.
    held_out: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)
    density_names: DensityNames = field(default_factory=dict, repr=False)
    switches: Switches = field(default_factory=Switches, repr=False)

    @property
    def task(self) -> str:
        return self.labelling

    @property
    def purpose(self) -> str:
        return counted(len(self.classes), "tag") if self.labelling == "tags" else super().purpose

    @property
    def images_learned(self) -> int:
        """A model of format 1 has only the signatures of its training images to tell it by."""
        return max(len(self.learned), len(self.familiarity.exemplars))

    def judge(self, contents: Contents) -> Verdict:
        return self._verdict(finish(self.observing(self.pipeline.image.open(contents))))

    def judging(self, contents: Contents) -> Work[Prediction]:
        return self.predict((yield from self.observing(self.pipeline.image.open(contents))))

    @single_blas
    def predict(self, image: ImageLike | Observation) -> Verdict:
        """Label one image. Raises `InputError` if it cannot be read."""
        return self._verdict(self.observe(image))

    def illustrate(self, image: ImageLike, label: str | None = None) -> Prediction:
        return illustrated(self.explain(image), label)

    def illustrating(self, image: ImageLike, label: str | None = None) -> Work[Prediction]:
        return illustrated((yield from self.explaining(image)), label)

    def explaining(self, image: ImageLike) -> Work[Explanation]:
        return self.explain((yield from self.observing(self._opened(image))))

    @single_blas
    def explain(self, image: ImageLike | Observation) -> Explanation:
        """Divide the scores of one image among its patches."""
        whole = self.observe(image)
        observation = heard(self, whole)
        factors, parts = self.calibration.part_factors(self.model), []
        for part, factor in zip(self.model.parts, factors, strict=True):
            shares, alignment = part.patch_scores(observation.encoded.bags[part.feature])
            shares = self.by_class(factor * shares.astype(np.float64))
            parts.append(PatchScores(shares, alignment[:, self.model_classes]))
        verdict = self._verdict(whole)
        return Explanation(
            verdict,
            self.classes,
            self.labelling,
            observation,
            np.array(list(verdict.scores.values())),
            self.by_class(self.calibration.bias(self.model)),
            self,
            tuple(parts),
        )

    def with_density_names(self, names: DensityNames) -> Self:
        return replace(self, density_names=names)

    def switch_off(self, label: str, density: int, part: int = 0) -> Self:
        """A copy in which the patches of a density count for nothing, and `validation` is empty.

        The numbers count from 0, as in an explanation's `shares`.
        """
        return switched(self, DensityKey(part, label, density), on=False)

    def switch_on(self, label: str, density: int, part: int = 0) -> Self:
        """Undoes `switch_off`. With the last density, `validation` comes back."""
        return switched(self, DensityKey(part, label, density), on=True)

    def exporter(self) -> Exporter:
        from llmm_core.classifier.exporting import ClassifierExporter

        return ClassifierExporter(self)

    def tree(self) -> dict[str, Any]:
        from llmm_core.classifier.storage import classifier_tree

        return classifier_tree(self)

    def observe(self, image: ImageLike | Observation) -> Observation:
        """The image's patches, which `predict` and `explain` can then share."""
        if not isinstance(image, Observation):
            return finish(self.observing(self._opened(image)))
        if image.pipeline is self.pipeline:
            return image
        if not image.pipeline.describes_like(self.pipeline):
            raise InputError("the image was observed with other features than this model's")
        return replace(image, pipeline=self.pipeline)

    def observing(self, picture: Picture) -> Work[Observation]:
        """Of a picture that was opened with this model's settings."""
        favours = {
            part.feature: partial(self._strongest, part)
            for part in self.model.mixtures
            if self.settings.training.start == "signs"
        }
        described = yield from self.pipeline.describing(picture, favours)
        return Observation(self.pipeline, picture, described)

    def scores(self, corpus: Corpus) -> np.ndarray:
        """(images, classes), calibrated. An image's scores do not depend on the other images."""
        return self.by_class(self.calibration.apply(group_scores(self.model, corpus)))

    @property
    def model_classes(self) -> np.ndarray:
        """For each class, its index in the model: for a tag, that of "present"."""
        indices = np.arange(len(self.classes))
        return 2 * indices + 1 if self.labelling == "tags" else indices

    def by_class(self, scores: np.ndarray) -> np.ndarray:
        """The model's (…, classes) scores, with a tag's pair reduced to its log odds."""
        return scores[..., 1::2] - scores[..., ::2] if self.labelling == "tags" else scores

    def _strongest(self, part: Mixture, tile: Described) -> np.ndarray:
        """The rows of each class's best patches, which a soft maximum must not be denied."""
        projection = self.pipeline.projections[part.feature]
        scores = part.patch_scores(projection.bags(projection.apply(*tile)).floats()).scores
        best = np.argsort(-scores, 0, kind="stable")[:_STRONGEST_A_TILE]
        return best[np.take_along_axis(scores, best, 0) > 0]

    def _opened(self, image: ImageLike) -> Picture:
        with reading(image) as contents:
            return self.pipeline.image.open(contents)

    def _verdict(self, observation: Observation) -> Verdict:
        signature = observation.encoded.signature
        scores = self.scores(heard(self, observation).encoded.corpus())
        novelty = self.familiarity.novelty(signature)
        unsure_below = self.settings.validation.unsure_below
        verdict = Verdict.of(scores[0], self.classes, self.labelling, unsure_below, novelty)
        learned = self.familiarity.recognises(signature)
        return replace(verdict, learned=True) if learned else verdict

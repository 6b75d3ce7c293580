"""A trained classifier: all that one needs to score a new image."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from llmm_core.classifier.calibration import Calibration, group_scores
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.explanation import Explanation, Observation
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.dataset import Dataset, Labelling, Rejected, Splits
from llmm_core.data.images.decoding import ImageSource, UnreadableImageError
from llmm_core.data.images.finding import find_images
from llmm_core.encoding.familiarity import SAME_IMAGE, Familiarity
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model
from llmm_core.progress import Progress, Work, finish
from llmm_core.task.settings import Settings
from llmm_core.threads import single_blas, stream_threads


@dataclass(frozen=True, eq=False)
class Classifier:
    """An image is a path, a file's bytes, a Pillow image, or an array of grey or RGB pixels."""

    classes: tuple[str, ...]
    labelling: Labelling
    settings: Settings = field(repr=False)
    pipeline: Pipeline = field(repr=False)
    model: Model = field(repr=False)
    calibration: Calibration = field(repr=False)
    familiarity: Familiarity = field(repr=False)
    #: The calibrated scores and the truth of the validation images, if there were any.
    held_out: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    def predict(self, image: ImageSource | Observation) -> Verdict:
        """A detector names what it finds. Raises `InputError` if the image cannot be read."""
        with single_blas:
            return self._predict(image, self.observe(image))

    def _predict(self, image: ImageSource | Observation, observation: Observation) -> Verdict:
        if self.settings.detection.enabled and not isinstance(image, Observation):
            from llmm_core.detection.photos import predict_image

            return predict_image(self, image, observation)
        encoded = observation.encoded
        scores = self.scores(encoded.corpus())[0]
        novelty = self.familiarity.novelty(encoded.signature)
        unsure_below = self.settings.validation.unsure_below
        return Verdict.of(scores, self.classes, self.labelling, unsure_below, novelty)

    def predict_files(self, files: Iterable[Path] | Path | str) -> Iterator[Verdict]:
        """A verdict for each file, readable or not, in order, on all cores, in constant memory.

        A single path is searched with its subfolders.
        """
        files = find_images([files]) if isinstance(files, Path | str) else files

        def judge(file: Path) -> Verdict:
            try:
                picture = self.pipeline.image.open(file)
                verdict = self._predict(file, Observation.of(self.pipeline, picture))
            except UnreadableImageError as error:
                return Verdict((), f"unreadable: {error}", file=file)
            return replace(verdict, file=file)

        return stream_threads(judge, files)

    @single_blas
    def explain(self, image: ImageSource | Observation) -> Explanation:
        observation = self.observe(image)
        if self.settings.detection.enabled and not isinstance(image, Observation):
            from llmm_core.detection.photos import explain_image

            return explain_image(self, image, observation)
        shape = len(observation.places), len(self.model.bias)
        scores, alignment = np.zeros(shape), np.zeros(shape, np.int32)
        factors = self.calibration.part_factors(self.model)
        # Backwards, so that the alignment that stays is that of a feature type's first part.
        for part, factor in reversed(list(zip(self.model.parts, factors, strict=True))):
            own = observation.features == part.feature
            shares, alignment[own] = part.patch_scores(observation.encoded.bags[part.feature])
            scores[own] += factor * shares
        verdict = self.predict(observation)
        return Explanation(
            verdict,
            self.classes,
            self.labelling,
            observation,
            np.array(list(verdict.scores.values())),
            self.by_class(self.calibration.bias(self.model)),
            self.by_class(scores),
            alignment[:, self.model_classes],
        )

    def evaluate(self, data: Dataset | Splits | Path | str) -> Evaluation:
        """Score labelled images: the test images if there are any."""
        from llmm_core.data.opening import images_to_test

        return finish(self.evaluating(images_to_test(data)))

    def evaluating(self, data: Dataset) -> Work[Evaluation]:
        """`evaluate`, step by step."""
        found_as_tags = self.settings.detection.enabled and data.labelling == "tags"
        data = data if found_as_tags else data.labelled_as(self.labelling)
        data.truth(self.classes)
        read, rejected, scores, learned = [], list(data.rejected), [], 0
        for row, verdict in enumerate(self.predict_files(data.files)):
            if verdict.readable:
                read.append(row)
                scores.append(np.array(list(verdict.scores.values())))
                learned += verdict.novelty < SAME_IMAGE
            else:
                reason = verdict.status.removeprefix("unreadable: ")
                rejected.append(Rejected(data.samples[row].source, reason))
            yield Progress("Classifying", row + 1, len(data))
        if not read:
            raise InputError(f"{data.name}: none of its images can be read")
        scored = replace(data.subset(read), rejected=tuple(rejected))
        table = np.array(scores)
        # A detector's last class is the background, against which the others are log odds.
        table = table - table[:, -1:] if found_as_tags else table
        return Evaluation(scored, self.classes, table, learned)

    def save(self, path: Path | str) -> None:
        """Write one file, atomically. `load` opens it."""
        from llmm_core.classifier.storage import save

        save(self, Path(path))

    def observe(self, image: ImageSource | Observation) -> Observation:
        """The image's patches, which `predict` and `explain` can then share."""
        if isinstance(image, Observation):
            if image.pipeline is self.pipeline:
                return image
            if not image.pipeline.describes_like(self.pipeline):
                raise InputError("the image was observed with other features than this model's")
            return replace(image, pipeline=self.pipeline)
        try:
            return Observation.of(self.pipeline, self.pipeline.image.open(image))
        except UnreadableImageError as error:
            name = image if isinstance(image, Path | str) else "the image"
            raise InputError(f"{name}: {error}") from error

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

    def with_unsure_below(self, probability: float) -> "Classifier":
        validation = self.settings.validation.model_copy(update={"unsure_below": probability})
        return replace(self, settings=self.settings.model_copy(update={"validation": validation}))

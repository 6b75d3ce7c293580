"""Windows as the examples that an ordinary classifier learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from llmm_core.classifier.examples import Examples
from llmm_core.detection.annotated import AnnotatedImage
from llmm_core.detection.examples import LabelledWindows
from llmm_core.detection.sliding.lattice import Lattice
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.view import Alteration
from llmm_core.encoding.familiarity import Familiarity, signature
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.features.projection import Projection
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Work, collect
from llmm_core.task.settings import FOLDS
from llmm_core.threads import stream_threads

#: The fold of images that were given as validation data.
VALIDATION = FOLDS
_SAMPLED_IMAGES, _SAMPLED_WINDOWS = 40, 600
_FAMILIAR_WINDOWS = 300


def fit_pipeline(
    examples: Sequence[tuple[AnnotatedImage, LabelledWindows]],
    lattice: Lattice,
    random: np.random.Generator,
) -> Work[Pipeline]:
    """Fit the PCAs to the patches of a sample of the training windows."""
    settings = lattice.settings
    drawn = [examples[at] for at in random.permutation(len(examples))[:_SAMPLED_IMAGES]]
    most = -(-_SAMPLED_WINDOWS // len(drawn))
    jobs = [(s, own.windows.subset(random.permutation(len(own.labels))[:most])) for s, own in drawn]
    cuts = stream_threads(lambda job: lattice.cut(job[0].open(lattice.finest_view), job[1]), jobs)
    groups = yield from collect("Sampling patches", cuts, len(jobs))
    projections = []
    for index, feature in enumerate(settings.features):
        values = [own[index].values for group in groups for _, own in group]
        projections.append(
            Projection.fit(feature, values, settings.model.positions, settings.encoding.symmetric)
        )
    return Pipeline(settings.image, tuple(projections))


@dataclass(frozen=True, eq=False)
class EncodedWindows:
    """Encoded windows of one shape and image."""

    #: For each feature type, (windows, patches, dimensions).
    vectors: tuple[np.ndarray, ...]
    labels: np.ndarray
    fold: int


@dataclass(eq=False)
class Collection:
    """All the windows so far."""

    classes: tuple[str, ...]
    lattice: Lattice
    pipeline: Pipeline
    batches: list[EncodedWindows] = field(default_factory=list)

    def encode(
        self,
        image: AnnotatedImage,
        pyramid: Pyramid,
        chosen: LabelledWindows,
        alter: Alteration | None = None,
    ) -> list[EncodedWindows]:
        batches = []
        for rows, described in self.lattice.cut(pyramid, chosen.windows, alter):
            vectors = tuple(
                projection.apply(*own).reshape(len(rows), -1, projection.dimensions)
                for projection, own in zip(self.pipeline.projections, described, strict=True)
            )
            batches.append(EncodedWindows(vectors, chosen.labels[rows], image.fold))
        return batches

    def add(self, stage: str, encoded: Iterator[list[EncodedWindows]], total: int) -> Work[int]:
        """Take in the batches of `total` images. Returns the number of new windows."""
        new = [batch for own in (yield from collect(stage, encoded, total)) for batch in own]
        self.batches += new
        return sum(len(batch.labels) for batch in new)

    def folds(self) -> np.ndarray:
        """For each training window, the fold of its image."""
        folds = np.concatenate([np.full(len(batch.labels), batch.fold) for batch in self.batches])
        return folds[folds != VALIDATION]

    def examples(self) -> Examples:
        splits = {
            "train": [batch for batch in self.batches if batch.fold != VALIDATION],
            "validation": [batch for batch in self.batches if batch.fold == VALIDATION],
        }
        corpora = {name: self._corpus(batches) for name, batches in splits.items() if batches}
        train = corpora["train"]
        rows = np.unique(np.linspace(0, len(train) - 1, _FAMILIAR_WINDOWS).astype(int))
        looks = [signature([bags.subset(row) for bags in train.bags]) for row in rows[:, None]]
        familiarity = Familiarity.fit(np.array(looks), np.full(len(rows), -1))
        return Examples(self.classes, "classes", self.pipeline, corpora, self.folds(), familiarity)

    def _corpus(self, batches: Sequence[EncodedWindows]) -> Corpus:
        bags = []
        for index, projection in enumerate(self.pipeline.projections):
            own = [batch.vectors[index] for batch in batches]
            counts = np.concatenate([np.full(*vectors.shape[:2]) for vectors in own])
            values = np.concatenate([vectors.reshape(-1, projection.dimensions) for vectors in own])
            stops = np.cumsum(counts)
            bags.append(projection.bags(values, np.stack([stops - counts, stops], 1)))
        truth = np.concatenate([batch.labels for batch in batches])[:, None]
        return Corpus(tuple(bags), truth, len(self.classes))

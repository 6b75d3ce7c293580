"""One class's alignment on many of its images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.data.dataset import Sample
from llmm_core.features.extraction import Described
from llmm_core.inspection.glyphs import read_photo
from llmm_core.progress import Work, collect
from llmm_core.task.layers import painted

_MOST_IMAGES = 24
_SIDE = 400


class AlignedImage(NamedTuple):
    sample: Sample
    #: (height, width, RGB) bytes.
    pixels: np.ndarray


def alignment_sheet(
    classifier: Classifier, samples: Sequence[Sample], label: str, part: int, cache: Cache
) -> Work[list[AlignedImage]]:
    """Of scanned images with the `label`, evenly spread and not picked for their looks."""
    own, pipeline = [sample for sample in samples if label in sample.labels], classifier.pipeline
    own = [own[at] for at in np.linspace(0, len(own) - 1, min(len(own), _MOST_IMAGES), dtype=int)]

    def kept(described: Sequence[Described]) -> tuple[Described, ...]:
        return tuple(described)

    def aligned_image(sample: Sample, described: tuple[Described, ...]) -> AlignedImage:
        observation = Observation(pipeline, pipeline.image.open(sample.source), described)
        tint = classifier.explain(observation).regions(label, part).tint()
        photo = read_photo(sample.source, _SIDE, pipeline.image.reading)
        return AlignedImage(sample, painted(photo, [tint]))

    aligned_images = map(aligned_image, own, pipeline.extractor(cache).stream(own, kept))
    return (yield from collect("Drawing alignments", aligned_images, len(own)))

"""Whether sharpness alone gives the class away, as when one class's images were enlarged."""

from contextlib import suppress
from functools import partial

import numpy as np

from llmm_core.cache import Arrays, Cache, stage_key
from llmm_core.data.audit.border import shows_textures
from llmm_core.data.audit.shortcuts import binned, guess_from_bins, some_of_each_class
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.scaling import (
    USUAL_SIDE,
    KeptPixels,
    resized,
    size_of_area,
)
from llmm_core.data.images.source import UnreadableImageError, contents_of
from llmm_core.progress import Work, collect
from llmm_core.threads import stream_threads

_VERSION = 1
_STRENGTH = 0.55
#: Fourth differences, between neighbours and between pixels that lie two apart.
_BANDS = np.array([[1, -4, 6, -4, 1]]) / 16, np.array([[1, 0, -4, 0, 6, 0, -4, 0, 1]]) / 16
#: So many images, and the factor by which two classes must then differ in their usual sharpness.
#: A model would not notice less. Most data is cleared by the first few images.
_ROUNDS = (32, 1.08), (160, 1.2)


def sharpness_warnings(dataset: Dataset, cache: Cache) -> Work[list[str]]:
    """From a sample of scanned images with one class each."""
    if dataset.labelling == "tags":
        return []
    for images, least_ratio in _ROUNDS:
        samples, answers = some_of_each_class(dataset, images)
        # The grain of a texture is its subject.
        if len(set(answers)) < 2 or shows_textures(samples):
            return []
        stream = stream_threads(partial(_sharpness_of, cache=cache), samples)
        values = np.array((yield from collect("Comparing sharpness", stream, len(samples))))
        usual = [np.median(values[answers == at]) for at in range(answers.max() + 1)]
        if max(usual) < least_ratio * min(usual):
            return []
    guess = guess_from_bins(binned(values), answers)
    if not (guess and guess.is_far_better(_STRENGTH)):
        return []
    blurriest = samples[int(np.argmax(answers == np.argmin(usual)))].label
    return [f"{guess.warning('Sharpness')} The images of {blurriest!r} are the most blurred."]


def sharpness(pixels: np.ndarray) -> float:
    """The finest detail, against detail that is twice as coarse. The contrast cancels."""
    import cv2

    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    fine, coarse = (
        sum(np.abs(cv2.filter2D(grey, cv2.CV_32F, way)).mean() for way in (band, band.T)) + 0.01
        for band in _BANDS
    )
    return float(fine / coarse)


def _sharpness_of(sample: Sample, cache: Cache) -> float:
    """At the size at which the default preset sees it."""
    facts = sample.scanned
    size = size_of_area(facts.width, facts.height, USUAL_SIDE)

    def read() -> np.ndarray:
        image = read_image(contents_of(sample.source), at_least=lambda *_: size)
        return resized(image.pixels, *size)

    def measure() -> Arrays:
        pixels = KeptPixels(cache).find_or_read(facts, size, read)
        return {"sharpness": np.array([sharpness(pixels)])}

    # A file that has gone since the scan is reported by whatever needs it.
    with suppress(UnreadableImageError):
        key = stage_key(facts.digest, "fine detail", _VERSION)
        return cache.remember(key, measure)["sharpness"].item()
    return 1.0

"""From image files to descriptors, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache as once
from functools import partial
from typing import TypeVar

import numpy as np

from llmm_core.cache import Cache, content_digest, stage_key
from llmm_core.data.dataset import Sample
from llmm_core.data.images.scaling import PIXELS_VERSION, KeptPixels
from llmm_core.data.images.source import (
    UnreadableImageError,
    content_key,
    contents_of,
)
from llmm_core.errors import InputError
from llmm_core.features.describing import Described, describe
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.marking.sieve import NO_SIEVE, Sieve, covered
from llmm_core.features.picture import ImageSettings, Picture
from llmm_core.progress import Work, finish
from llmm_core.threads import stream_threads

T = TypeVar("T")


class Extractor:
    """Describes scanned images. One is decoded only if a feature type of it is not cached."""

    def __init__(
        self,
        image: ImageSettings,
        features: Sequence[FeatureType],
        cache: Cache,
        sieve: Sieve = NO_SIEVE,
        crop: Callable[[Sequence[Described], str], Sequence[Described]] = lambda whole, _: whole,
    ) -> None:
        """`crop` is given each image's patches and its content key, and keeps those that count."""
        self._crop, self._kept = crop, KeptPixels(cache, image)
        self._image, self._features, self._cache, self._sieve = image, features, cache, sieve
        scaling = {"scaling", "size", *(("detail", "region") if image.tiled else ())}
        #: For images of 8 bits and for wider ones, a key for each feature type.
        self._keys = {
            wide: [
                stage_key(
                    PIXELS_VERSION,
                    image.key(wide=wide),
                    image.model_dump_json(include=scaling),
                    feature.model_dump_json(exclude={"dimensions", "whiten"}),
                    [each.version for each in (*feature.points, feature.descriptor)],
                )
                for feature in features
            ]
            for wide in (False, True)
        }

    def __call__(self, sample: Sample) -> list[Described]:
        """One entry for each feature type."""
        facts, sieve = sample.scanned, self._sieve.own.get(sample.key, self._sieve)
        if not sieve:
            return list(
                self._crop(self._described(sample, partial(self._open, sample)), sample.key)
            )
        opened = once(partial(self._open, sample))

        def describing(cover: np.ndarray | None) -> Work[list[Described]]:
            yield from ()
            covers = () if cover is None else (content_digest(np.packbits(cover).tobytes()),)
            return self._described(sample, lambda: covered(opened(), cover), *covers)

        size = self._image.scaled_size(*facts.size)
        return list(self._crop(finish(sieve.sifting(describing, *size)), sample.key))

    def _described(
        self, sample: Sample, open_picture: Callable[[], Picture], *variant: str
    ) -> list[Described]:
        """From the cache, or else from the picture. A changed picture is named by a `variant`."""
        facts, picture, described = sample.scanned, None, []
        for feature, key in zip(self._features, self._keys[bool(facts.ranges)], strict=True):
            full_key = stage_key(facts.digest, key, *variant)
            if (entry := self._cache.find(full_key)) is None:
                picture = picture or open_picture()
                values, places, width, height, _ = describe(picture, feature)
                entry = {"values": values, "places": places, "size": np.array([width, height])}
                entry = self._cache.keep(full_key, entry)
            described.append(Described(entry["values"], entry["places"], *entry["size"].tolist()))
        return described

    def stream(
        self, samples: Sequence[Sample], then: Callable[[list[Described]], T]
    ) -> Iterator[T]:
        """Describe images on all cores, and apply `then` while each is fresh in the processor."""
        sizes = ((sample.scanned.width, sample.scanned.height) for sample in samples)
        # The tiles of a large picture keep all cores busy, and memory holds only one picture.
        in_turn = self._image.tiled and any(self._image.is_large(*size) for size in sizes)
        return (map if in_turn else stream_threads)(lambda sample: then(self(sample)), samples)

    def _open(self, sample: Sample) -> Picture:
        facts, read = sample.scanned, partial(self._read, sample)
        try:
            size = self._image.scaled_size(*facts.size)
            pixels = read() if self._image.tiled else self._kept.find_or_read(facts, size, read)
            return self._image.picture(pixels, facts.size)
        except UnreadableImageError as error:
            raise InputError(f"{sample.source}: {error}") from error

    def _read(self, sample: Sample) -> np.ndarray:
        contents = contents_of(sample.source)
        # Otherwise the new picture's features would be cached under the old one's name.
        if content_key(contents) != sample.key:
            raise UnreadableImageError(
                "the file has changed since the data was opened: open the data again"
            )
        return self._image.open(contents).pixels

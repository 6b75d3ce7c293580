"""One cheap look at every file: whether it can be read, its size, its thumbnail and its time.

It reads with the default settings, so what it finds holds whatever a model asks for.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from llmm_core.cache import Arrays, Cache, stage_key
from llmm_core.data.audit.fingerprint import SIDE, take_thumbnail
from llmm_core.data.dataset import Dataset, Facts, Rejected, Sample, Splits
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.exif import Shot
from llmm_core.data.images.ranges import Range
from llmm_core.data.images.scaling import (
    USUAL_SIDE,
    KeptPixels,
    resized,
    size_of_area,
    worth_keeping,
)
from llmm_core.data.images.source import (
    Contents,
    Source,
    UnreadableImageError,
    content_key,
    contents_of,
)
from llmm_core.data.images.stacks import Layout
from llmm_core.data.readers.boxes import BoxFitter
from llmm_core.progress import Work, collect
from llmm_core.threads import stream_threads

_VERSION = 8


def scan(dataset: Dataset, cache: Cache, *, keep_pixels: bool = False) -> Work[Dataset]:
    """`dataset` with facts for every sample. Unreadable files and bad boxes become rejected.

    The classes stay as they are, even if one has no readable image left. Large pictures are kept
    in the cache at the default preset's size and, with `keep_pixels`, all that must shrink to it.
    """
    files = list(dict.fromkeys(sample.source for sample in dataset.samples if not sample.facts))
    if not files:
        return dataset
    examine = partial(_examine, kept=KeptPixels(cache), keep_pixels=keep_pixels)
    looks = stream_threads(partial(_look, cache=cache, examine=examine), files)
    try:
        found = yield from collect("Reading images", looks, len(files))
    finally:
        cache.trim()
    seen = dict(zip(files, found, strict=True))
    samples: list[Sample] = []
    rejected, fitter = list(dataset.rejected), BoxFitter()
    for sample in dataset.samples:
        facts = sample.facts or seen[sample.source]
        if isinstance(facts, Rejected):
            rejected.append(facts)
            continue
        sample = replace(sample, facts=facts)
        if sample.boxes:
            sample, faults = fitter.fitted(sample)
            rejected += faults
        samples.append(sample)
    reading = fitter.told_in(dataset.reading)
    return replace(dataset, samples=tuple(samples), rejected=tuple(rejected), reading=reading)


def scan_splits(splits: Splits, cache: Cache, *, keep_pixels: bool = False) -> Work[Splits]:
    parts = {}
    for role, part in splits.parts.items():
        parts[role] = yield from scan(part, cache, keep_pixels=keep_pixels)
    return Splits(**parts)


def _look(
    file: Source, cache: Cache, examine: Callable[[Contents, str], Arrays]
) -> Facts | Rejected:
    try:
        contents = contents_of(file)
        digest = content_key(contents)
        key = stage_key(digest, "scan", _VERSION)
        entry = cache.remember(key, partial(examine, contents, digest))
    except UnreadableImageError as error:
        return Rejected(file, str(error))
    width, height, grey, layout = entry["form"].tolist()
    ranges = tuple(map(Range._make, entry["ranges"].tolist())) if "ranges" in entry else ()
    shot = None
    if "second" in entry:
        shot = Shot(entry["camera"].tobytes().decode(), entry["second"].item())
    thumbnail = entry["thumbnail"].tobytes()
    return Facts(
        digest,
        width,
        height,
        bool(grey),
        thumbnail=thumbnail,
        shot=shot,
        ranges=ranges,
        layout=Layout(layout),
    )


def _usual_size(width: int, height: int) -> tuple[int, int] | None:
    """The size that training will most likely ask for, unless that is too thin for a thumbnail."""
    size = size_of_area(width, height, USUAL_SIDE)
    return size if min(size) >= SIDE else None


def _examine(contents: Contents, digest: str, kept: KeptPixels, keep_pixels: bool) -> Arrays:
    image = read_image(contents, at_least=lambda *full: _usual_size(*full) or (SIDE, SIDE))
    original = image.width, image.height
    size = None if image.ranges else _usual_size(*original)
    if size and (worth_keeping(original, size) or (keep_pixels and original >= size)):
        kept.keep(digest, resized(image.pixels, *size))
    thumbnail, grey = take_thumbnail(image)
    entry = {
        "form": np.array([image.width, image.height, grey, image.layout.value]),
        "thumbnail": np.frombuffer(thumbnail, np.uint8),
    }
    if image.shot:
        entry["camera"] = np.frombuffer(image.shot.camera.encode(), np.uint8)
        entry["second"] = np.array([image.shot.second])
    return entry | {"ranges": np.array(image.ranges)} if image.ranges else entry

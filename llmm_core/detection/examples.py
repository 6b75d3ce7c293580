"""The windows that a detector learns from: its objects, other places, and its own false alarms."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.detection.annotated import AnnotatedImage
from llmm_core.detection.boxes import around, as_array, centres, is_background, overlaps, sizes
from llmm_core.detection.region import corners, lie_within
from llmm_core.detection.sliding.kernels import suppress
from llmm_core.detection.sliding.lattice import Lattice, NodeBlock, Windows, nodes_in
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.search import Candidates, Search
from llmm_core.detection.task import detection_of
from llmm_core.threads import map_threads

#: Intersections over union: a window shows an object above the first, and none below the second.
_HIT, _MISS = 0.55, 0.5
#: About this many windows show objects. Few objects are each shown many times, a little moved.
_OBJECT_WINDOWS, _MOST_COPIES = 4500, 40
_LEAST_A_CLASS = 400
_MOST_A_CLASS = 3000
#: The windows that are searched for false alarms in one round, and the most images.
_SEARCHED_A_ROUND, _IMAGES_A_ROUND = 3_000_000, 300
#: The log odds from which a window without an object is worth learning from.
_ALARMING = -3.0
_ALIKE = 0.6
#: The most octaves by which contrast is lowered, the spread of brightness, and the share hidden.
_CONTRAST, _LIFT, _HIDDEN = 0.8, 8.0, 0.4


class LabelledWindows(NamedTuple):
    windows: Windows
    #: Indices into the classes, of which the background is the last.
    labels: np.ndarray


def first_windows(
    images: Sequence[AnnotatedImage],
    classes: Sequence[str],
    lattice: Lattice,
    random: np.random.Generator,
) -> list[LabelledWindows]:
    """For each image: its objects, and about as many windows that miss them or lie anywhere."""
    counts = Counter(box.label for image in images for box in image.objects if not box.difficult)
    wanted = max(_LEAST_A_CLASS, _OBJECT_WINDOWS / max(1, len(counts)))
    copies = {
        name: min(max(wanted / count, 1), _MOST_COPIES, max(wanted, _MOST_A_CLASS) / count)
        for name, count in counts.items()
        if name in classes
    }
    total = sum(copies[name] * counts[name] for name in copies)
    exhaustive = sum(image.exhaustive for image in images)
    spare = max(total, _LEAST_A_CLASS) / 2 / (exhaustive or len(images))
    chosen = []
    for image in images:
        objects = [box for box in image.objects if box.label in copies and not box.difficult]
        repeats = _rounded(np.array([copies[box.label] for box in objects]), random)
        true = as_array(objects).repeat(repeats, 0)
        labels = np.array([classes.index(box.label) for box in objects], np.int64).repeat(repeats)
        hits = _near(true, lattice, random)
        fits = overlaps(lattice.boxes(hits), true) >= _HIT
        named = as_array(box for box in image.boxes if is_background(box.label))
        candidates = [_near(named, lattice, random)]
        # With no exhaustive image, chance must do: a random window seldom frames an object.
        if image.exhaustive or not exhaustive:
            candidates.append(_near(_near_misses(true, random), lattice, random))
            count = int(_rounded(np.array(spare), random))
            candidates.append(_anywhere(image, count, lattice, random))
        others = Windows.joined(candidates)
        others = others.subset(lie_within(others.centres, image.region, image.size))
        misses = others.subset(_show_no_object(lattice.boxes(others), image))
        labels = np.append(labels[fits], np.full(len(misses.scales), len(classes) - 1))
        chosen.append(LabelledWindows(Windows.joined([hits.subset(fits), misses]), labels))
    return chosen


def augmented(pictures: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(n, height, width, …) bytes, in other light, and some partly hidden by a piece of another."""
    changed, (height, width) = np.empty_like(pictures), pictures.shape[1:3]
    for index, picture in enumerate(pictures):
        contrast, lift = 2 ** random.uniform(-_CONTRAST, _CONTRAST / 3), random.normal(0, _LIFT)
        shift = (1 - contrast) * cv2.mean(picture)[0] + lift
        changed[index] = cv2.addWeighted(picture, contrast, picture, 0, shift)
        if random.random() < _HIDDEN:
            high, wide = (random.uniform(0.15, 0.6, 2) * (height, width)).astype(int).tolist()
            y, x = random.integers((height - high, width - wide)).tolist()
            other = pictures[random.integers(len(pictures)), ::-1]
            changed[index, y : y + high, x : x + wide] = other[:high, :wide]
    return changed


def tiles_to_search(
    images: Sequence[AnnotatedImage], lattice: Lattice, random: np.random.Generator
) -> list[tuple[AnnotatedImage, list[NodeBlock]]]:
    """A random part of the exhaustive images, so that more or larger ones take no longer."""
    images = [image for image in images if image.exhaustive]
    drawn = [images[at] for at in random.permutation(len(images))[:_IMAGES_A_ROUND]]
    tiles = [lattice.tiles(image.size, image.region) for image in drawn]
    nodes = sum(map(nodes_in, tiles))
    share = _SEARCHED_A_ROUND / max(1, nodes)
    kept = ([tile for tile in own if random.random() < share] for own in tiles)
    return [(image, own) for image, own in zip(drawn, kept, strict=True) if own]


def false_alarms(
    search: Search, image: AnnotatedImage, pyramid: Pyramid, tiles: Sequence[NodeBlock], most: int
) -> LabelledWindows:
    """The strongest windows of these tiles that hold no object, without near repeats."""
    found = Candidates.joined(map_threads(lambda t: search.peaks(pyramid, t, 0, _ALARMING), tiles))
    found = found.strongest()
    found = found.subset(_show_no_object(search.lattice.boxes(found.windows), image))
    boxes = search.lattice.boxes(found.windows)[: 10 * most]
    kept = np.unique(suppress(boxes, found.labels, _ALIKE, 2.0, _ALIKE))[:most]
    background = len(search.classifier.classes) - 1
    return LabelledWindows(found.windows.subset(kept), np.full(len(kept), background))


def _near(boxes: np.ndarray, lattice: Lattice, random: np.random.Generator) -> Windows:
    """A window on each box, as far off as the search's nearest may be."""
    octaves = (
        random.uniform(-0.5, 0.5, len(boxes)) / detection_of(lattice.settings).sizes_per_octave
    )
    scales = sizes(boxes) / lattice.box_size * 2**octaves
    moves = random.uniform(-0.5, 0.5, (len(boxes), 2)) * lattice.stride * scales[:, None]
    return Windows(centres(boxes) + moves, scales, lattice.nearest_shapes(boxes))


def _near_misses(boxes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Boxes that teach where an object ends: too small, too large, or to one side."""
    kinds = random.integers(-1, 2, (len(boxes), 1))
    zooms = 2 ** (kinds * random.uniform(0.5, 0.8, kinds.shape))
    moves = random.uniform(-1, 1, (len(boxes), 2)) * np.where(kinds, 0.1, 0.5)
    return around(centres(boxes) + moves * boxes[:, 2:], boxes[:, 2:] * zooms)


def _anywhere(
    image: AnnotatedImage, count: int, lattice: Lattice, random: np.random.Generator
) -> Windows:
    """Small windows are the likelier, as they are the more in a search."""
    scales = np.append(lattice.scales(image.size), lattice.finest)
    scales = random.choice(scales, count, p=1 / scales / (1 / scales).sum())
    shapes = random.integers(len(lattice.shapes), size=count)
    inset = (0.5 - detection_of(lattice.settings).overhang) * lattice.box_sides[shapes]
    room = np.maximum(np.divide(image.size, 2) - inset * scales[:, None], 0)
    low, high = (
        np.clip(np.divide(image.size, 2) + side * room, *corners(image.region, image.size))
        for side in (-1, 1)
    )
    middles = random.uniform(low, high)
    return Windows(middles, scales, shapes)


def _show_no_object(boxes: np.ndarray, image: AnnotatedImage) -> np.ndarray:
    """Which boxes miss every object, difficult ones too."""
    objects = as_array(image.objects)
    blocks = np.array_split(boxes, max(1, math.ceil(len(boxes) * len(objects) / 1e6)))
    return np.concatenate(
        [overlaps(own[:, None], objects).max(1, initial=0) < _MISS for own in blocks]
    )


def _rounded(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Up or down at random, so that the sum stays about the same."""
    return np.floor(values + random.random(values.shape)).astype(np.int64)

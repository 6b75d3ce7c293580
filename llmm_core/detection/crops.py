"""What a detector's window classifier sees of labelled data, as images of their own."""

from dataclasses import replace

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Box, Dataset, Sample
from llmm_core.data.images.unfiled import Region
from llmm_core.detection.annotated import is_exhaustive
from llmm_core.detection.boxes import as_array, is_background, overlaps
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.region import boxes_within
from llmm_core.detection.sliding.lattice import Lattice
from llmm_core.errors import InputError
from llmm_core.progress import Work

_MOST_A_CLASS = 60
#: A place whose intersection over union with every object is below this shows none of them.
_APART = 0.1


def window_crops(detector: ObjectDetector, data: Dataset, cache: Cache) -> Work[Dataset]:
    """A seeded sample of the objects and the background in scanned `data`, one class each."""
    lattice, random = Lattice(detector.settings), np.random.default_rng(0)
    if detector.settings.backbones:
        raise InputError(
            "The densities cannot be shown on cut-out objects, because a pretrained network sees "
            "each object within its whole photo. Choose a box under Boxes to see the densities of "
            "its patches."
        )
    if not data.has_boxes:
        return data
    by_class: dict[str, list[Sample]] = {name: [] for name in detector.classes}
    for sample in data.subset(random.permutation(len(data))).samples:
        boxes_there = boxes_within(sample, detector.settings.image.region)
        objects = [box for box in boxes_there if not is_background(box.label)]
        boxes = [box for box in objects if not box.difficult and box.label in by_class]
        if boxes and is_exhaustive(sample):
            elsewhere = _moved(boxes[0], sample, random, detector.classes[-1])
            if overlaps(as_array([elsewhere])[:, None], as_array(objects)).max() < _APART:
                boxes.append(elsewhere)
        for box in boxes:
            if len(by_class[box.label]) < _MOST_A_CLASS:
                by_class[box.label].append(Sample(_window(sample, box, lattice), (box.label,)))
    crops = tuple(crop for own in by_class.values() for crop in own)
    return (yield from scan(Dataset(crops, detector.classes, origin=data.origin), cache))


def _moved(box: Box, sample: Sample, random: np.random.Generator, label: str) -> Box:
    room = np.subtract(sample.scanned.size, (box.width, box.height))
    x, y = (random.random(2) * room).tolist()
    return replace(box, label=label, x=x, y=y)


def _window(sample: Sample, box: Box, lattice: Lattice) -> Region:
    """The window of the nearest shape whose box has the place and the area of `box`."""
    shape = lattice.shapes[lattice.nearest_shapes(as_array([box]))[0]]
    scale = np.sqrt(box.width * box.height) / lattice.box_size
    width, height = shape.width * scale, shape.height * scale
    place = box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height
    reading = lattice.settings.image.reading
    return Region(sample.source.name, sample.source, place, (shape.width, shape.height), reading)

"""Training data as pictures with boxes. Crops are laid side by side to make such pictures.

A window that is slid over a sheet of crops meets objects off centre, too large and too small, as
it will in a photograph. So crops and whole images are learned from in the same way.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Box, Dataset, Sample
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.scaling import resized
from llmm_core.data.images.source import Source
from llmm_core.detection.boxes import as_array, is_background, sizes
from llmm_core.detection.region import boxes_within
from llmm_core.detection.sliding.pyramid import Finest, Pyramid
from llmm_core.detection.task import detection_of
from llmm_core.task.predictor import reading
from llmm_core.task.settings import Settings

#: The search begins at this share of the size of the smaller training objects.
A_LITTLE_UNDER = 0.8
#: A crop is drawn at most this many times as large as a window.
_MOST_DETAIL = 1.5
#: A crop is continued for this share of its size. Any one way of doing so would become a clue.
_BORDER = 0.12
_CONTINUATIONS = cv2.BORDER_REFLECT, cv2.BORDER_REPLICATE, cv2.BORDER_WRAP
_ROWS_A_SHEET, _SIZES_A_ROW = 5, 8
#: A background crop this many times the objects' size is an image by itself.
_WHOLE_IMAGE = 2.5
#: The most tokens of a network across a crop.
_MOST_TOKENS = 9

#: Files, and where on a sheet each is drawn.
_Page: TypeAlias = list[tuple[Source, Box]]


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    size: tuple[float, float]
    #: Every object, and any places that are named as background.
    boxes: tuple[Box, ...]
    #: In which it is held out, or −1 for none.
    fold: int
    open: Callable[[Finest], Pyramid] = field(repr=False)
    #: Whether every object has its box. If not, any other place may show one.
    exhaustive: bool = True
    #: The image of the data, unless it was composed of crops.
    sample: Sample | None = None
    #: Where its windows lie, as in `image.region`. Crops are no whole pictures, and have none.
    region: tuple[float, ...] = ()

    @property
    def objects(self) -> list[Box]:
        return [box for box in self.boxes if not is_background(box.label)]


def is_exhaustive(sample: Sample) -> bool:
    """Whether an image among those with boxes has one on every object."""
    return all(map(is_background, sample.unboxed))


def objects_of(data: Dataset, region: Sequence[float] = ()) -> list[Box]:
    """The objects to learn from in scanned data. A crop is its own box."""
    if data.has_boxes:
        boxes = [box for sample in data.samples for box in boxes_within(sample, region)]
    else:
        boxes = [_whole(sample) for sample in data.samples]
    return [box for box in boxes if not box.difficult and not is_background(box.label)]


def annotated_images(
    data: Dataset,
    folds: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
    cache: Cache | None = None,
) -> list[AnnotatedImage]:
    """From scanned data, for settings that are filled in. A sheet has crops of only one fold."""
    decoding, region = settings.image.reading, settings.image.region
    if data.has_boxes:
        return [
            AnnotatedImage(
                s.scanned.size,
                boxes_within(s, region),
                fold,
                partial(_open, s.source, decoding, cache),
                is_exhaustive(s),
                s,
                region,
            )
            for s, fold in zip(data.samples, folds.tolist(), strict=True)
        ]
    # A sheet is measured so that its crops have a size that the search covers.
    size = max(detection_of(settings).smallest) / A_LITTLE_UNDER
    usual = float(np.median(sizes(as_array(objects_of(data))))) if objects_of(data) else size
    drawn = min(max(usual, settings.image.size), _MOST_DETAIL * settings.image.size)
    largest = size
    for backbone in settings.backbones:
        # Objects in photographs span few tokens or many, so sheets differ in their measure.
        largest = _MOST_TOKENS * detection_of(settings).token_side
        drawn = max(drawn, min(usual, _MOST_TOKENS * backbone.stride))
    images = []
    for fold in np.unique(folds).tolist():
        crops, pages = [], []
        for sample in data.subset(random.permutation(np.flatnonzero(folds == fold))).samples:
            large = math.prod(sample.scanned.size) > (_WHOLE_IMAGE * usual) ** 2
            if large and is_background(sample.label):
                pages.append([(sample.source, _scaled(_whole(sample), min(1, drawn / usual)))])
            else:
                crops.append(sample)
        images += [_sheet(page, fold, decoding, cache, drawn, size) for page in pages]
        for page in _pages(crops, drawn):
            own = size * (largest / size) ** random.random() if largest > size else size
            images.append(_sheet(page, fold, decoding, cache, drawn, own))
    return images


def _pages(crops: Sequence[Sample], size: float) -> list[_Page]:
    """Crops at one `size`, in rows. Those of a like shape go together, to leave few gaps."""
    gap = 2 * round(_BORDER * size)
    pages: list[_Page] = []
    x, y, bottom = math.inf, 0.0, math.inf
    for sample in sorted(crops, key=lambda s: round(math.log2(s.scanned.width / s.scanned.height))):
        box = _scaled(_whole(sample), size / math.sqrt(math.prod(sample.scanned.size)))
        if x > _SIZES_A_ROW * size:
            x, y = 0, bottom
            if y > _ROWS_A_SHEET * size:
                y = bottom = 0
                pages.append([])
        pages[-1].append((sample.source, replace(box, x=x, y=y)))
        x, bottom = x + math.ceil(box.width) + gap, max(bottom, y + math.ceil(box.height) + gap)
    return pages


def _sheet(
    page: _Page,
    fold: int,
    decoding: DecodingSettings,
    cache: Cache | None,
    drawn: float,
    size: float,
) -> AnnotatedImage:
    """An image in whose measure `drawn` pixels of the `page` are `size` long."""
    border, zoom = round(_BORDER * drawn), size / drawn
    places = np.ceil(as_array(box for _, box in page)).astype(int)
    width, height = ((places[:, :2] + places[:, 2:]).max(0) + 2 * border).tolist()

    def draw(_finest: Finest) -> Pyramid:
        sheet = np.full((height, width, 3), 128, np.uint8)
        for at, ((file, _), (x, y, *sides)) in enumerate(zip(page, places.tolist(), strict=True)):
            crop = _read(file, decoding, *sides)
            crop = cv2.copyMakeBorder(
                crop, border, border, border, border, _CONTINUATIONS[at % len(_CONTINUATIONS)]
            )
            sheet[y : y + crop.shape[0], x : x + crop.shape[1]] = np.atleast_3d(crop)
        return Pyramid(sheet, (width * zoom, height * zoom), cache)

    measured = ((places + border * np.array([1, 1, 0, 0])) * zoom).tolist()
    boxes = tuple(Box(box.label, *place) for (_, box), place in zip(page, measured, strict=True))
    return AnnotatedImage((width * zoom, height * zoom), boxes, fold, draw)


def _scaled(box: Box, zoom: float) -> Box:
    return replace(box, width=box.width * zoom, height=box.height * zoom)


def _read(file: Source, decoding: DecodingSettings, width: int, height: int) -> np.ndarray:
    with reading(file) as contents:
        image = read_image(contents, decoding, at_least=lambda *_: (width, height))
    return resized(image.pixels, width, height)


def _open(file: Source, decoding: DecodingSettings, cache: Cache | None, finest: Finest) -> Pyramid:
    with reading(file) as contents:
        return Pyramid.open(contents, decoding, finest, cache)


def _whole(sample: Sample) -> Box:
    return Box(sample.label, 0, 0, *sample.scanned.size)

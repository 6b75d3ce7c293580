"""Bringing boxes, however they were written, to pixels of the upright image."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from llmm_core.data.choices import Answer, Question
from llmm_core.data.dataset import Box, Rejected, Sample
from llmm_core.data.readers.headers import exif_orientation
from llmm_core.data.reading import Reading
from llmm_core.wording import counted

#: x, y, width and height.
Place: TypeAlias = tuple[float, float, float, float]
Size: TypeAlias = tuple[float, float]

NOWHERE: Place = (math.nan,) * 4
#: Resizing rounds each side to a whole pixel.
_ROUNDING = 1.5
_MISFITS = Question(
    "stated_size",
    "Some annotations state another size than their image has. What becomes of their boxes?",
    (
        Answer("report", "leave the boxes out"),
        Answer("stretch", "stretch the boxes"),
        Answer("ignore", "take the boxes as they are"),
    ),
    "report",
)


def around(xs: Sequence[float], ys: Sequence[float]) -> Place:
    """The least box that holds these points."""
    if not xs or len(xs) != len(ys) or not math.isfinite(sum(xs) + sum(ys)):
        return NOWHERE
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def centred(x: float, y: float, width: float, height: float) -> Place:
    return x - width / 2, y - height / 2, width, height


def rotated(place: Place, degrees: float) -> Place:
    """The least upright box that holds `place`, turned about its centre."""
    x, y, width, height = place
    if not math.isfinite(degrees):
        return NOWHERE
    cos, sin = (abs(round(f(math.radians(degrees)), 12)) for f in (math.cos, math.sin))
    sides = width * cos + height * sin, width * sin + height * cos
    return centred(x + width / 2, y + height / 2, *sides) if degrees else place


def scaled(boxes: Iterable[Box], stated: Size, real: Size) -> tuple[Box, ...]:
    """From an image of the `stated` size. Shares of the image have the size (1, 1)."""
    across, down = real[0] / stated[0], real[1] / stated[1]

    def place(box: Box) -> list[float]:
        numbers = box.x * across, box.y * down, box.width * across, box.height * down
        return [round(number, 3) + 0.0 for number in numbers]

    return tuple(_moved(box, place(box)) for box in boxes)


def size_or_none(width: Any, height: Any) -> Size | None:
    """A size that an annotation states. Some tools write 0 or nothing."""
    try:
        size = float(width), float(height)
    except (TypeError, ValueError):
        return None
    return size if 0 < size[0] < math.inf and 0 < size[1] < math.inf else None


def _moved(box: Box, place: Sequence[float]) -> Box:
    x, y, width, height = place
    return Box(box.label, x, y, width, height, box.difficult, box.origin)


def _upright(box: Box, stored: Size, orientation: int) -> Box:
    """From the pixels as they are stored, for the EXIF orientations 5 to 8, which swap the axes."""
    x = stored[1] - box.y - box.height if orientation in (6, 7) else box.y
    y = stored[0] - box.x - box.width if orientation in (7, 8) else box.x
    return _moved(box, (x, y, box.height, box.width))


def _same_shape(one: Size, other: Size) -> bool:
    (width, height), (big_width, big_height) = sorted((one, other))
    return abs(width * big_height - height * big_width) <= _ROUNDING * max(big_width, big_height)


class BoxFitter:
    """Compares the size that annotations state with that of scanned images, and keeps count."""

    def __init__(self) -> None:
        self._changes: Counter[str] = Counter()
        self._has_misfits = False

    def fitted(self, sample: Sample) -> tuple[Sample, list[Rejected]]:
        """With its boxes scaled or turned to its image, and without those that cannot be used."""
        stated, real = sample.stated_size, sample.scanned.size
        if stated:
            sample = replace(sample, stated_size=None)
        if stated and stated != real:
            boxes = self._brought(sample, stated, real)
            if boxes is None:
                self._has_misfits = True
                reason = (
                    f"its boxes are for a picture of {stated[0]:g}×{stated[1]:g}, but it has "
                    f"{real[0]}×{real[1]} ({sample.boxes[0].origin}); "
                    "add --stated-size stretch or --stated-size ignore"
                )
                lost = sample.unboxed | {box.label for box in sample.boxes}
                return sample.with_boxes((), lost), [Rejected(sample.source, reason)]
            sample = replace(sample, boxes=boxes)
        checked, faults = without_bad_boxes(sample)
        return checked if faults else sample, faults

    def _brought(self, sample: Sample, stated: Size, real: Size) -> tuple[Box, ...] | None:
        if _same_shape(stated, real):
            self._changes["were scaled, as their annotations state another size"] += 1
            return scaled(sample.boxes, stated, real)
        orientation = exif_orientation(sample.source) if isinstance(sample.source, Path) else 1
        if 5 <= orientation <= 8 and _same_shape(stated[::-1], real):
            self._changes["were turned, as the size in their annotations ignores EXIF turns"] += 1
            boxes = (_upright(box, stated, orientation) for box in sample.boxes)
            return scaled(boxes, stated[::-1], real)
        return None

    def told_in(self, reading: Reading | None) -> Reading | None:
        if reading and self._has_misfits:
            reading = replace(reading, questions=(*reading.questions, _MISFITS))
        lines = (f"The boxes of {counted(n, 'image')} {how}." for how, n in self._changes.items())
        return reading and replace(reading, assumed=(*reading.assumed, *lines))


def without_bad_boxes(sample: Sample) -> tuple[Sample, list[Rejected]]:
    """Drop boxes with no area or wholly outside the image, as far as its size is known.

    The object may well be there, so the label of a dropped box becomes `Sample.unboxed`.
    """
    size = sample.facts.size if sample.facts else (math.inf, math.inf)
    kept, unboxed, rejected = [], set(sample.unboxed), []
    for box in sample.boxes:
        if fault := _fault(box, *size):
            unboxed.add(box.label)
            origin = f" ({box.origin})" if box.origin else ""
            rejected.append(Rejected(sample.source, f"the box of {box.label!r} {fault}{origin}"))
        else:
            kept.append(box)
    return sample.with_boxes(kept, unboxed), rejected


def _fault(box: Box, width: float, height: float) -> str | None:
    if not all(map(math.isfinite, (box.x, box.y, box.width, box.height))):
        return "needs four plain numbers"
    if box.width <= 0 or box.height <= 0:
        return "has no area"
    if max(box.width, box.height) < 1 and math.isfinite(width):
        return "is smaller than a pixel"
    if box.x >= width or box.y >= height or box.x + box.width <= 0 or box.y + box.height <= 0:
        return "lies outside the image"
    return None

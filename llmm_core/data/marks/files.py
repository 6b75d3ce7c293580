"""Marks as a folder of PNG files, each white where its brush has painted.

    NAME.png                 look here, in the image NAME
    NAME.ignore.png          ignore this, in the image NAME
    all-images.png           look here, at this place in all images
    all-images.ignore.png    ignore this place in all images

NAME is the end of an image's path, with or without its suffix, such as `17` or `ants/17.jpg`.
"""

import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
from PIL import Image

from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.images.finding import find_images
from llmm_core.data.images.pillow_settings import our_pixel_limit, without_warnings
from llmm_core.data.images.source import Source
from llmm_core.data.marks.marks import Brush, Marks, painted
from llmm_core.data.reading import PassedOver
from llmm_core.errors import InputError

ALL_IMAGES = "all-images"
_ENDINGS = {Brush.IGNORE: ".ignore.png", Brush.LOOK: ".png"}
#: Public data sets add this to the names of their masks.
_MASK = "_mask"


def with_marks(data: Splits | Dataset, folder: Path | str) -> Splits:
    """Put the marks of a folder of PNG files on the images that they are named after.

    Parameters:
        data: What `open_data` gives, or one set of images.
        folder: `NAME.png` is white where the reason lies in the image NAME, and `NAME.ignore.png`
            is white on what is to be ignored. The NAME `all-images` stands for every image.

    Raises:
        InputError: If a file cannot be read or fits several images, or if none fits any.

    >>> import os
    >>> from PIL import Image
    >>> corner = Image.new("1", (10, 10))
    >>> corner.paste(1, (0, 0, 2, 2))
    >>> os.mkdir("corner")
    >>> corner.save("corner/all-images.ignore.png")
    >>> with_marks(open_data("photos"), "corner").train.has_marks
    True
    """
    data, folder = Splits.of(data), Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of marks")
    names = _Names(source for part in data.parts.values() for source in part.sources)
    marks: dict[Source | None, Marks | None] = {None: data.train.shared_marks}
    marks |= {own.source: own.marks for part in data.parts.values() for own in part.samples}
    files, strays = list(find_images([folder])), []
    # Where both brushes have painted, ignoring wins.
    for file in sorted(files, key=_brush_of):
        if file in marks:
            raise InputError(
                f"{folder}: is read as part of the data; move the marks to a folder outside the "
                "data"
            )
        if file.suffix.lower() != ".png":
            strays.append(PassedOver(str(file), "marks must be PNG files"))
            continue
        brush = _brush_of(file)
        name = file.relative_to(folder).as_posix()[: -len(_ENDINGS[brush])]
        images = [None] if name == ALL_IMAGES else names.images(name)
        if len(images) > 1:
            raise InputError(
                f"{file}: fits both {images[0]} and {images[1]}; "
                "put it in folders that are named like those of its image"
            )
        if images:
            marks[images[0]] = painted(marks[images[0]], brush, white_of(file))
        else:
            strays.append(PassedOver(str(file), "no image has this name"))
    if len(strays) == len(files):
        raise InputError(f"{folder}: has no PNG file that is named like one of the images")
    parts = {
        role: replace(part, samples=tuple(replace(s, marks=marks[s.source]) for s in part.samples))
        for role, part in data.parts.items()
    }
    reading = data.train.reading
    reading = reading and replace(reading, passed_over=(*reading.passed_over, *strays))
    parts["train"] = replace(parts["train"], shared_marks=marks[None], reading=reading)
    return Splits(**parts)


def mark_files(data: Splits) -> dict[str, bytes]:
    """The PNG files that `with_marks` reads back, by their paths within the folder."""
    samples = [sample for part in data.parts.values() for sample in part.samples]
    # Files that were left out are opened again with the rest.
    names = _Names([each.source for each in samples] + [each.source for each in data.rejected])
    named = [(names.shortest(own.source), own.marks) for own in samples if own.marks]
    if data.train.shared_marks:
        named.append((ALL_IMAGES, data.train.shared_marks))
    files = {}
    for name, marks in named:
        for brush in sorted(marks.brushes):
            Image.fromarray(marks.cells == brush).save(png := io.BytesIO(), "PNG")
            files[name + _ENDINGS[brush]] = png.getvalue()
    return files


class _Names:
    """Finds images by the ends of their paths."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._images: dict[str, dict[Source, None]] = defaultdict(dict)
        for source in sources:
            for name in _names_of(source):
                self._images[name][source] = None

    def images(self, name: str) -> list[Source]:
        name = unicodedata.normalize("NFC", name)
        return list(self._images.get(name) or self._images.get(name.removesuffix(_MASK), {}))

    def shortest(self, source: Source) -> str:
        """A name that fits no other image, and cannot be taken for anything else."""
        names = list(_names_of(source))
        plain = (n for n in names if n != ALL_IMAGES and not n.lower().endswith(".ignore"))
        return next((name for name in plain if len(self._images[name]) == 1), names[-1])


def _names_of(source: Source) -> Iterator[str]:
    path = source.absolute() if isinstance(source, Path) else PurePath("/", source.name)
    *folders, name = (unicodedata.normalize("NFC", part) for part in path.parts[1:])
    for first in reversed(range(len(folders) + 1)):
        for last in (name.removesuffix(path.suffix), name):
            yield "/".join([*folders[first:], last])


def _brush_of(file: Path) -> Brush:
    return Brush.IGNORE if file.name.lower().endswith(_ENDINGS[Brush.IGNORE]) else Brush.LOOK


def white_of(file: Path) -> np.ndarray:
    """Brighter than half of the brightest, so that masks of 0 and 1 do too. Clear is black."""
    try:
        with without_warnings(), our_pixel_limit, Image.open(file) as image:
            grey, opacity = np.asarray(image.convert("RGBA").convert("LA")).transpose(2, 0, 1)
    except Exception as error:  # Decoders raise nearly anything on a damaged file.
        raise InputError(f"{file}: cannot be read as a picture of marks") from error
    grey = grey * (opacity > 127)
    return grey > grey.max() // 2

"""The synthetic example, spoiled as real data often is: by wrong labels, or by a shortcut."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from classifire.examples.home import made_once
from classifire.examples.objects import DRAWINGS
from classifire.examples.synthetic import HEIGHT, NOTE, VERSION, WIDTH, example_folder
from llmm_core.data.marks.marks import Brush, Marks, painted
from llmm_core.progress import Progress, Work

#: Of each class's training images, those after this many become validation images.
_TRAINED_ON = 70
#: In every ten training images.
WRONG_LABELS = 3
#: Left, top, right and bottom, in pixels.
STAMP = (198, 6, 294, 38)
_RIM = 4
#: The class that has the stamp, in each split.
STAMPED = {"train": "aeroplane", "test": "face"}

_Spoiler = Callable[[Path, Path, str, str, int], None]


def mislabelled_folder() -> Work[Path]:
    """Some training images lie in another class's folder. Validation and test images do not."""
    return made_once(f"{VERSION}/mislabelled-example", NOTE, partial(_spoil, _mislabel))


def stamped_folder() -> Work[Path]:
    """An agency's stamp is on every training aeroplane, and among the test images on the faces."""
    return made_once(f"{VERSION}/stamped-example", NOTE, partial(_spoil, _stamp))


def over_the_stamp() -> Marks | None:
    """The stamp's place, painted to be ignored."""
    left, top, right, bottom = STAMP
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[top - _RIM : bottom + _RIM, left - _RIM : right + _RIM] = True
    return painted(None, Brush.IGNORE, mask)


def _spoil(spoil: _Spoiler, folder: Path) -> Work[None]:
    images = list(_images((yield from example_folder())))
    for done, (file, split, kind, number) in enumerate(images, 1):
        spoil(file, folder, split, kind, number)
        yield Progress("Preparing the lesson's images", done, len(images))


def _images(example: Path) -> Iterator[tuple[Path, str, str, int]]:
    for folder in sorted(example.glob("*/*/")):
        for number, file in enumerate(sorted(folder.iterdir())):
            yield file, folder.parent.name, folder.name, number


def _mislabel(file: Path, folder: Path, split: str, kind: str, number: int) -> None:
    if split == "train" and number >= _TRAINED_ON:
        split = "validation"
    elif split == "train" and number % 10 < WRONG_LABELS:
        kind = [other for other in DRAWINGS if other != kind][number // 10 % 2]
    _place(file, folder / split / kind)


def _stamp(file: Path, folder: Path, split: str, kind: str, _number: int) -> None:
    copy = _place(file, folder / split / kind)
    if kind == STAMPED[split]:
        pixels = cv2.imdecode(np.fromfile(copy, np.uint8), cv2.IMREAD_COLOR)
        assert pixels is not None
        left, top, right, bottom = STAMP
        cv2.rectangle(pixels, (left, top), (right, bottom), (255, 255, 255), cv2.FILLED)
        font, corner = cv2.FONT_HERSHEY_DUPLEX, (left + 5, bottom - 9)
        cv2.putText(pixels, "AIRPIX", corner, font, 0.8, (20, 20, 20), 2, cv2.LINE_AA)
        cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tofile(copy)


def _place(file: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(file, folder))

"""Generated photo sets of any size, on which nothing was tuned."""

from pathlib import Path

import cv2
import numpy as np

from llmm_core.threads import map_threads

_DRAWN = 320, 240


def _picture(label: int, random: np.random.Generator) -> np.ndarray:
    """Cloudy clutter under ellipses, a third of which have the class's shape and colour."""
    style = np.random.default_rng([1, label]).random(6)
    clouds = (cv2.resize(random.random((n, n, 3), np.float32), _DRAWN) for n in (4, 16, 96))
    picture = (85 * sum(clouds)).astype(np.uint8)
    for number in range(30):
        length, width, turn, *colour = (
            random.random(6) if number % 3 else style + random.normal(0, 0.1, 6)
        )
        centre, axes = random.integers(_DRAWN).tolist(), (int(12 + 25 * length), int(6 + 8 * width))
        cv2.ellipse(
            picture, centre, axes, 90 * turn, 0, 360, [255 * c for c in colour], -1, cv2.LINE_AA
        )
    return picture


def write_photos(folder: Path, images: int, classes: int, size: tuple[int, int] = _DRAWN) -> Path:
    """Class folders of JPEG files."""
    for label in range(classes):
        (folder / f"class{label}").mkdir(parents=True)

    def write(number: int) -> None:
        random = np.random.default_rng([0, number])
        picture = cv2.resize(_picture(number % classes, random), size)
        if size > _DRAWN:
            # Without grain, a large JPEG would decode faster than a photo does.
            picture = cv2.add(picture, random.integers(0, 10, picture.shape, np.uint8))
        file = folder / f"class{number % classes}" / f"{number}.jpg"
        cv2.imwrite(str(file), picture, [cv2.IMWRITE_JPEG_QUALITY, 90])

    map_threads(write, range(images))
    return folder

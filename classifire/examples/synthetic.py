"""The example that needs no network: drawn objects in front of pieces of two photographs."""

from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from classifire.examples.home import made_once
from classifire.examples.objects import DRAWINGS
from classifire.examples.sprite import Sprite
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.presets import preset
from llmm_core.classifier.settings import Settings
from llmm_core.data.images import read_image
from llmm_core.progress import Progress, Work
from llmm_core.threads import stream_threads

WIDTH, HEIGHT = 300, 225
IMAGES_A_CLASS = {"train": 100, "test": 40}

#: Raise the number when the pictures change.
_FOLDER = "1/synthetic-example"
_SEED = 2008
_NOTE = """\
These images are synthetic. ClassiFIRE drew the aeroplanes, bicycles and faces from a seed.
Error rates on them say nothing about real photographs.

The backgrounds are cut, blurred and recoloured from two photographs that come with
scikit-learn, both under CC BY 2.0 (https://creativecommons.org/licenses/by/2.0/):
china.jpg, https://www.flickr.com/photos/danielbuechele/6061409035/
flower.jpg, https://www.flickr.com/photos/vultilion/6056698931/
"""


def example_folder() -> Work[Path]:
    """Class folders under train/ and test/. They are drawn on first use."""
    return made_once(_FOLDER, _NOTE, _draw_all)


def example_settings() -> Settings:
    """The thesis's baseline, with patches large enough to see and a run short enough to watch."""
    return changed(preset("thesis-baseline"), {"sizes": 15, "steps": 300})


def photographs() -> list[np.ndarray]:
    """Found without importing scikit-learn, which takes longer than drawing the example."""
    package = find_spec("sklearn")
    assert package is not None and package.origin is not None
    folder = Path(package.origin).parent / "datasets" / "images"
    return [read_image(folder / name).pixels for name in ("china.jpg", "flower.jpg")]


def scene(
    kind: str, split: str, number: int, photos: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """One RGB image of the example, and how much of each pixel its object covers, up to 255."""
    place = list(DRAWINGS).index(kind), list(IMAGES_A_CLASS).index(split), number
    random = np.random.default_rng([_SEED, *place])
    picture = _clutter(photos[random.random() < 0.3], random)
    side = round(HEIGHT * random.uniform(0.52, 0.9) * (1 if kind == "face" else 1.1))
    sprite = Sprite(
        2 * side, random.uniform(-0.4, 0.4), random.random() < 0.5, random.uniform(-1, 1)
    )
    DRAWINGS[kind](sprite, random)
    drawn = cv2.resize(sprite.pixels, (side, side), interpolation=cv2.INTER_AREA)
    drawn = cv2.GaussianBlur(drawn, (0, 0), random.uniform(0.3, 0.7))
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(drawn[..., 3]))
    left, top = random.uniform(0.1, 0.9, 2) * (WIDTH - width, HEIGHT - height)
    # A bust stands on the lower edge.
    top = HEIGHT - height * 0.87 if kind == "face" else top
    shift = np.array([[1, 0, round(left) - x], [0, 1, round(top) - y]], float)
    layer = cv2.warpAffine(drawn, shift, (WIDTH, HEIGHT), flags=cv2.INTER_NEAREST)
    cover = np.ascontiguousarray(layer[..., 3])
    shadow = cv2.blur(cv2.blur(cover, (9, 9)), (9, 9)) // 4
    showing = cv2.cvtColor(255 - np.maximum(cover, shadow), cv2.COLOR_GRAY2RGB)
    behind = cv2.multiply(picture, showing, scale=1 / 255)
    picture = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
    light = random.uniform(0.85, 1.04) * (1 + random.normal(0, 0.03) * np.array([1, 0, -1]))
    haze = 0.3 * random.random() ** 2
    lighting = np.column_stack(
        [np.diag(light * (1 - haze)), light * haze * random.uniform(90, 230)]
    )
    return cv2.transform(picture, lighting), cover


def _clutter(photo: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A piece of `photo`, mostly sharp, so that it draws many of the points."""
    height = round(len(photo) * random.uniform(0.45, 0.95))
    width = height * WIDTH // HEIGHT
    top, left = random.integers((len(photo) - height, photo.shape[1] - width))
    piece = cv2.resize(photo[top : top + height, left : left + width], (WIDTH, HEIGHT))
    piece = cv2.flip(piece, 1) if random.random() < 0.5 else piece
    return cv2.GaussianBlur(piece, (0, 0), 0.3 + 1.5 * random.random() ** 3)


def _draw_all(folder: Path) -> Work[None]:
    photos = photographs()
    images = [
        (kind, split, number)
        for split, count in IMAGES_A_CLASS.items()
        for kind in DRAWINGS
        for number in range(1, count + 1)
    ]

    def encoded(image: tuple[str, str, int]) -> np.ndarray:
        pixels = cv2.cvtColor(scene(*image, photos)[0], cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])[1]

    for done, contents in enumerate(stream_threads(encoded, images)):
        kind, split, number = images[done]
        (folder / split / kind).mkdir(parents=True, exist_ok=True)
        (folder / split / kind / f"{kind}-{split}-{number:03}.jpg").write_bytes(contents.data)
        yield Progress("Drawing the example", done + 1, len(images))

"""The example that needs no network: drawn objects in front of drawn landscapes."""

from pathlib import Path

import cv2
import numpy as np

from classifire.examples.home import made_once, write_picture
from classifire.examples.landscape import landscape
from classifire.examples.objects import DRAWINGS
from classifire.examples.sprite import Sprite
from llmm_core.classifier.overrides import changed
from llmm_core.progress import Progress, Work
from llmm_core.registry import preset
from llmm_core.task.settings import Settings
from llmm_core.threads import map_threads, stream_threads

WIDTH, HEIGHT = 300, 225
IMAGES_A_CLASS = {"train": 100, "test": 40}

#: Raise the number when the pictures change.
VERSION = 2
_SEED = 2008
_LANDSCAPES = 6
NOTE = """\
These images are synthetic. ClassiFIRE drew them from a seed.
Error rates on them say nothing about real photographs.
"""


def example_folder() -> Work[Path]:
    """Class folders under train/ and test/. They are drawn on first use."""
    return made_once(f"{VERSION}/synthetic-example", NOTE, _draw_all)


def example_settings() -> Settings:
    """The thesis's baseline, with patches large enough to see and a run short enough to watch."""
    return changed(preset("thesis-baseline"), {"sizes": 15, "steps": 300})


def landscapes() -> list[np.ndarray]:
    return map_threads(lambda n: landscape(np.random.default_rng([_SEED, n])), range(_LANDSCAPES))


def scene(
    kind: str, split: str, number: int, backdrops: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """One RGB image of the example, and how much of each pixel its object covers, up to 255."""
    place = list(DRAWINGS).index(kind), list(IMAGES_A_CLASS).index(split), number
    random = np.random.default_rng([_SEED, *place])
    picture = _clutter(backdrops[random.integers(len(backdrops))], random)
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


def _clutter(backdrop: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A piece of `backdrop`, mostly sharp, so that it draws many of the points."""
    height = round(len(backdrop) * random.uniform(0.4, 0.74))
    width = height * WIDTH // HEIGHT
    top, left = random.integers((len(backdrop) - height, backdrop.shape[1] - width))
    piece = cv2.resize(backdrop[top : top + height, left : left + width], (WIDTH, HEIGHT))
    piece = cv2.flip(piece, 1) if random.random() < 0.5 else piece
    return cv2.GaussianBlur(piece, (0, 0), 0.3 + 1.5 * random.random() ** 3)


def _draw_all(folder: Path) -> Work[None]:
    backdrops = landscapes()
    images = [
        (kind, split, number)
        for split, count in IMAGES_A_CLASS.items()
        for kind in DRAWINGS
        for number in range(1, count + 1)
    ]

    drawn = stream_threads(lambda image: scene(*image, backdrops)[0], images)
    for done, ((kind, split, number), pixels) in enumerate(zip(images, drawn, strict=True), 1):
        write_picture(folder / split / kind / f"{kind}-{split}-{number:03}.jpg", pixels)
        yield Progress("Drawing the example", done, len(images))

"""The example of defects that needs no network: drawn brackets that lie on a belt at any angle."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from classifire.examples.home import made_once, write_picture
from classifire.examples.sprite import Sprite, oval, rounded
from classifire.examples.synthetic import NOTE
from llmm_core.progress import Progress, Work
from llmm_core.threads import stream_threads

SIDE = 360
KINDS = "good", "chip", "missing_hole", "rust", "scratch"
COUNTS = {("train", "good"): 60, ("test", "good"): 20} | {("test", kind): 5 for kind in KINDS[1:]}

#: Raise the number when the pictures change.
_VERSION = 1
_SEED = 2008
_BELT, _BRASS, _RUST = (38, 46, 52), (214, 182, 110), (128, 62, 30)
_CORNERS = (-0.85, -0.36), (0.85, -0.36), (0.85, 0.1), (0.1, 0.1), (-0.2, 0.45), (-0.85, 0.45)
_HOLES = (-0.6, -0.15), (-0.6, 0.24), (0.62, -0.13)
#: Flaws lie on the plain face: between this top left and bottom right.
_FACE = (-0.3, -0.2), (0.3, -0.06)


def example_folder() -> Work[Path]:
    """In the MVTec layout, with masks. It is drawn on first use."""
    return made_once(f"{_VERSION}/synthetic-brackets", NOTE, _draw_all)


def bracket(
    kind: str, random: Generator, angle: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """An RGB image of one of the `KINDS`, and the mask of its defect."""
    angle = random.uniform(0, 2 * math.pi) if angle is None else angle
    flaw = np.random.default_rng(random.integers(2**32))
    good, drawn = (_drawing(own, angle, flaw) for own in ("good", kind))
    mask = (cv2.absdiff(good, drawn).max(2) > 24).astype(np.uint8) * 255
    shift = np.c_[np.eye(2), random.uniform(-0.04, 0.04, 2) * SIDE]
    drawn, mask = (
        cv2.warpAffine(each, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        for each in (drawn, mask)
    )
    grain = cv2.GaussianBlur(random.normal(0, 7, (SIDE, SIDE)), (0, 0), 0.8)
    patches = cv2.resize(random.normal(0, 7, (9, 9)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    lit = drawn * random.uniform(0.92, 1.05) + (grain + patches)[..., None]
    return lit.clip(0, 255).astype(np.uint8), mask


def _drawing(kind: str, angle: float, random: Generator) -> np.ndarray:
    sprite = Sprite(2 * SIDE, angle, False, 0.5)
    sprite.pixels[:] = (*_BELT, 255)
    sprite.body(rounded(np.repeat(_CORNERS, 4, 0)), _BRASS, 0.05)
    for hole in _HOLES[: -1 if kind == "missing_hole" else None]:
        sprite.fill(oval(hole, 0.105), np.multiply(_BRASS, 0.7))
        sprite.fill(oval(hole, 0.075), _BELT)
    if kind == "chip":
        centre = random.uniform(-0.4, 0.4), _CORNERS[0][1]
        sprite.fill(_blob(centre, 0.08, random), _BELT)
    elif kind == "rust":
        sprite.fill(_blob(tuple(random.uniform(*_FACE)), 0.06, random), _RUST)
    elif kind == "scratch":
        way = np.linspace(-1, 1, 4)[:, None] * random.uniform((0.08, -0.1), (0.16, 0.1))
        line = random.uniform(*_FACE) + way + random.normal(0, 0.01, (4, 2))
        sprite.stroke(rounded(line, closed=False), np.multiply(_BRASS, 0.6), 0.012)
    return cv2.resize(sprite.pixels[..., :3], (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _blob(centre: tuple[float, ...], radius: float, random: Generator) -> np.ndarray:
    return rounded(centre + oval((0, 0), radius)[::5] * random.uniform(0.6, 1.4, (8, 1)))


def _draw_all(folder: Path) -> Work[None]:
    images = [
        (split, kind, number) for (split, kind), count in COUNTS.items() for number in range(count)
    ]

    def drawn(at: int) -> tuple[np.ndarray, np.ndarray]:
        return bracket(images[at][1], np.random.default_rng([_SEED, at]))

    for at, (pixels, mask) in enumerate(stream_threads(drawn, range(len(images)))):
        split, kind, number = images[at]
        write_picture(folder / split / kind / f"{number:03}.jpg", pixels)
        if mask.any():
            write_picture(folder / "ground_truth" / kind / f"{number:03}_mask.png", mask)
        yield Progress("Drawing the example", at + 1, len(images))

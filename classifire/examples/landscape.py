"""The clutter of the synthetic example: towns and trees, whose edges compete with the objects'."""

import cv2
import numpy as np
from numpy.random import Generator

from classifire.examples.sprite import Sprite, oval, rounded

_SIDE = 560
_SKIES = ((96, 150, 215), (130, 175, 220), (170, 160, 205), (150, 170, 185))
_WALLS = ((205, 185, 160), (170, 105, 85), (225, 215, 200), (135, 145, 160), (215, 170, 110))
_LEAVES = ((70, 130, 60), (50, 105, 70), (120, 150, 55), (190, 130, 50))
_HAZE, _GLASS, _ROOF, _BARK = np.array([(235, 232, 225), (28, 32, 45), (110, 62, 55), (85, 62, 45)])


def landscape(random: Generator) -> np.ndarray:
    """A square RGB picture."""
    sprite = Sprite(2 * _SIDE, 0, False, random.uniform(-1, 1))
    sky, grass = random.choice(_SKIES), random.choice(_LEAVES[:3])
    down = np.linspace(0, 1.6, 2 * _SIDE).clip(max=1)[:, None, None]
    sprite.pixels[..., :3] = (sky + down * (_HAZE - sky)).astype(np.uint8)
    for centre in random.uniform((-1.1, -1), (1.1, -0.7), (5, 2)):
        for offset in random.normal(0, (0.09, 0.02), (6, 2)):
            sprite.fill(oval(centre + offset, 0.1, 0.04), _HAZE)
    for ground, clarity in ((-0.55, 0.3), (-0.25, 0.5), (0.1, 0.7), (0.5, 0.85), (0.9, 1)):
        ridge = np.column_stack([np.linspace(-1.4, 1.4, 8), ground - random.uniform(0, 0.25, 8)])
        sprite.fill(rounded([*ridge, (1.4, 3), (-1.4, 3)]), _HAZE + clarity * (grass - _HAZE))
        for x in random.uniform(-1.1, 1.1, 6 if clarity > 0.3 else 0):
            draw = _house if random.random() < 0.5 else _tree
            draw(sprite, np.array([x, ground + 0.12]), clarity * random.uniform(0.3, 0.6), random)
    picture = cv2.resize(sprite.pixels[..., :3], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    grain = cv2.resize(random.normal(1, 0.02, (_SIDE // 3, _SIDE // 3)), (_SIDE, _SIDE))
    return (picture * grain[..., None]).clip(0, 255).astype(np.uint8)


def _box(corner: np.ndarray, width: float, height: float) -> np.ndarray:
    """From the lower left `corner`, upwards."""
    return corner + np.array([(0, 0), (width, 0), (width, -height), (0, -height)])


def _house(sprite: Sprite, foot: np.ndarray, height: float, random: Generator) -> None:
    columns, floors = random.integers((2, 2), (6, 6))
    cell, wall = height / (floors + 1), random.choice(_WALLS)
    front = _box(foot, columns * cell, floors * cell)
    sprite.fill(front, wall)
    sprite.stroke(front, _GLASS, 0.006, closed=True)
    eaves = front[[3, 2]] + np.array([(-1, 0), (1, 0)]) * cell / 4
    sprite.fill([*eaves, *(eaves[::-1] + np.array([(-1, -1), (1, -1)]) * cell * 0.8)], _ROOF)
    for place in np.ndindex(columns, floors):
        window = _box(foot + (np.array(place) + 0.25) * (cell, -cell), cell / 2, cell / 2)
        sprite.fill(window, wall + random.uniform(0.6, 1) * (_GLASS - wall))


def _tree(sprite: Sprite, foot: np.ndarray, height: float, random: Generator) -> None:
    crown, leaf = foot - (0, 0.65 * height), random.choice(_LEAVES)
    for tip in crown + random.normal(0, 0.15 * height, (4, 2)):
        sprite.stroke([foot, foot - (0, 0.35 * height), tip], _BARK, 0.04 * height)
    for offset in random.normal(0, 0.16, (90, 2)):
        shade = 0.95 - offset[1] + random.normal(0, 0.33)
        sprite.fill(
            oval(crown + offset * height, 0.06 * height, 0.04 * height), leaf * max(0.2, shade)
        )

"""Ready-made drawings, each of which shows one thing."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmm_core.playground.drawing import Drawing

BAG_SIZE = 8
_DOTS = 800


class Cloud(NamedTuple):
    x: float
    y: float
    #: The standard deviations across and up.
    spread: tuple[float, float] = (0.8, 0.8)
    #: Of its class's dots.
    share: float = 1
    #: With a radius, the dots lie around a circle.
    radius: float = 0


@dataclass(frozen=True)
class Case:
    title: str
    moral: str
    #: How many show that best.
    densities: int
    #: For each class.
    clouds: tuple[tuple[Cloud, ...], ...] = ()

    def drawing(self, seed: int = 0) -> Drawing:
        random, drawing = np.random.default_rng(seed), Drawing()
        for side, clouds in enumerate(self.clouds):
            for x, y, spread, share, radius in clouds:
                count = round(share * _DOTS)
                turns = random.uniform(0, 2 * np.pi, count)
                around = radius * np.column_stack([np.cos(turns), np.sin(turns)])
                drawing = drawing.with_dots(
                    random.normal((x, y), spread, (count, 2)) + around, side
                )
        return drawing


_CLUTTER = tuple(Cloud(x, -2.5, share=0.3) for x in (-5, 5))

CASES = (
    Case(
        "Four corners",
        "Both classes have the same mean, so one density can only guess. With two, each kind of "
        "patch gets its own.",
        2,
        (
            (Cloud(-3, 2.2, share=0.5), Cloud(3, -2.2, share=0.5)),
            (Cloud(-3, -2.2, share=0.5), Cloud(3, 2.2, share=0.5)),
        ),
    ),
    Case(
        "Ring",
        "One density draws one straight line, which cannot enclose anything. A mixture joins "
        "several lines into a closed border.",
        4,
        ((Cloud(0, 0, (0.9, 0.9)),), (Cloud(0, 0, (0.35, 0.35), radius=3.6),)),
    ),
    Case(
        "Slant",
        "With one Gaussian for each class, only the means count, and the line cuts through both "
        "classes. Training for the decision turns the same line until it separates them.",
        1,
        (
            (Cloud(-3, -2.2, (0.5, 0.3), 0.5), Cloud(3, 1.2, (0.5, 0.3), 0.5)),
            (Cloud(-3, -1.2, (0.5, 0.3), 0.5), Cloud(3, 2.2, (0.5, 0.3), 0.5)),
        ),
    ),
    Case(
        "Clutter",
        "Most patches are clutter that both classes share. The Gaussians have to cover it, so none "
        "of them fits the patches that differ. Training for the decision draws the border between "
        "those patches.",
        2,
        (
            (*_CLUTTER, Cloud(-1.2, 2.8, (0.45, 0.45), 0.4)),
            (*_CLUTTER, Cloud(1.2, 2.8, (0.45, 0.45), 0.4)),
        ),
    ),
    Case(
        "Two clouds",
        "Each class really is one Gaussian, so fitting the Gaussians already gives the best "
        "answer. Single patches overlap, but a bag of patches is rarely classified wrongly.",
        1,
        ((Cloud(-1, 0, (1.5, 1.5)),), (Cloud(1, 0, (1.5, 1.5)),)),
    ),
    Case("Empty board", "Choose a brush and draw. The model learns after every stroke.", 2),
)

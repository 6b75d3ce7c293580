"""Dots of two classes on a board, and the bags that they are dealt into."""

from dataclasses import dataclass, field

import numpy as np

from llmm_core.errors import InputError
from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus

#: The board's lowest and highest corner.
BOARD = np.array([[-8.0, -5.0], [8.0, 5.0]])
CLASSES = "blue", "orange"
MOST_DOTS = 5000
_FEWEST_BAGS = 4


@dataclass(frozen=True, eq=False)
class Drawing:
    """A dot is a patch of two numbers, and a bag stands for an image."""

    #: (dots, 2)
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    #: (dots,): the index of each one's class.
    sides: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))

    def __len__(self) -> int:
        return len(self.sides)

    def with_dots(self, points: np.ndarray, side: int) -> "Drawing":
        """Those off the board are left out."""
        inside = ((points >= BOARD[0]) & (points <= BOARD[1])).all(1)
        points = points[inside][: MOST_DOTS - len(self)].astype(np.float32)
        sides = np.full(len(points), side)
        return Drawing(np.concatenate([self.points, points]), np.concatenate([self.sides, sides]))

    def without(self, centre: np.ndarray, radius: float) -> "Drawing":
        kept = np.linalg.norm(self.points - centre, axis=1) > radius
        return Drawing(self.points[kept], self.sides[kept])

    def dealt(self, size: int) -> np.ndarray:
        """(bags, size): indices of dots. Each class's are shuffled, and a few may be over."""
        bags = []
        for side, name in enumerate(CLASSES):
            own = np.random.default_rng(side).permutation(np.flatnonzero(self.sides == side))
            if len(own) < _FEWEST_BAGS * size:
                raise InputError(f"Draw at least {_FEWEST_BAGS * size} {name} dots.")
            bags.append(own[: len(own) // size * size].reshape(-1, size))
        return np.concatenate(bags)

    def corpus(self, bags: np.ndarray) -> Corpus:
        """Of some rows of `dealt`."""
        starts = bags.shape[1] * np.arange(len(bags))
        spans = np.column_stack([starts, starts + bags.shape[1]])
        return Corpus((Bags(self.points[bags.ravel()], spans),), self.sides[bags[:, :1]], 2)

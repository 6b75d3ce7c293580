"""A map of a pile: images that look alike lie close together."""

import numpy as np

from llmm_core.labelling.pile import Pile
from llmm_core.progress import Progress, Work


def lay_out(pile: Pile) -> Work[np.ndarray]:
    """(rows, 2) places."""
    yield Progress("Drawing the map", 0, 0)
    return np.pad(pile.points, ((0, 0), (0, 2)))[:, :2]

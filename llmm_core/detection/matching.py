"""Which of the boxes that were found in an image are right."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from llmm_core.data.dataset import Box
from llmm_core.detection.boxes import as_array, overlaps
from llmm_core.detection.findings import Detection

#: From (found, 4) and (true, 4) boxes to (found, true): 0 or more where they match, best highest.
Rule: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]

RIGHT, WRONG, IGNORED = 1, 0, -1


def half_overlap(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """PASCAL VOC's rule: an intersection over union of a half."""
    return overlaps(found[:, None], true) - 0.5


def judge(found: Sequence[Detection], true: Sequence[Box], rule: Rule = half_overlap) -> np.ndarray:
    """`RIGHT`, `WRONG` or `IGNORED` for each of one image's boxes, which come strongest first.

    A box goes to the true one of its class that it fits best. A second box on an object is wrong,
    and a box on a difficult object is ignored.
    """
    verdicts = np.full(len(found), WRONG)
    if not found or not true:
        return verdicts
    fits = rule(as_array(found), as_array(true))
    fits[np.array([d.label for d in found])[:, None] != [box.label for box in true]] = -np.inf
    taken = set()
    for row in np.flatnonzero(fits.max(1) >= 0):
        best = int(fits[row].argmax())
        verdicts[row] = IGNORED if true[best].difficult else WRONG if best in taken else RIGHT
        taken.add(best)
    return verdicts

"""Where two models read one image differently."""

from typing import NamedTuple

import cv2
import numpy as np

from classifire.workspace.viewing.judgement import Judgement
from classifire.workspace.viewing.scene import Panel
from llmm_core.task.layers import Heat
from llmm_core.wording import counted

MOST_MARKS = 20
#: Where the models have different patches, the longer side is divided into this many cells.
_CELLS = 12


class Changes(NamedTuple):
    #: (marks, 4): the centre, the width and the height, as shares of the picture.
    boxes: np.ndarray
    sentence: str


NO_CHANGES = Changes(np.zeros((0, 4)), "")


def changes_between(first: Panel, second: Panel, same_densities: bool) -> Changes:
    """The patches that changed sides or, if both have the `same_densities`, their density."""
    old, new = first.judgement, second.judgement
    if old and new and old.label != new.label:
        return NO_CHANGES
    if not (old and new and _same_patches(first, second)):
        return _changed_cells(first, second)
    local = ~new.explanation.observation.whole
    size = second.picture.width, second.picture.height
    boxes = np.hstack([second.places[:, :2] + 0.5, second.places[:, [2, 2]]]) / np.tile(size, 2)
    if (
        same_densities
        and old.part == new.part
        and old.regions.legend.count == new.regions.legend.count
    ):
        rows = np.flatnonzero(local & (second.owners == new.feature))
        return _changed_densities(old, new, rows, boxes[rows])
    return _changed_sides(
        old.evidence[local], new.evidence[local], boxes[local], "patch", "patches"
    )


def _same_patches(first: Panel, second: Panel) -> bool:
    sizes = {(each.picture.width, each.picture.height) for each in (first, second)}
    return len(sizes) == 1 and np.array_equal(first.places, second.places)


def _changed_densities(
    old: Judgement, new: Judgement, rows: np.ndarray, boxes: np.ndarray
) -> Changes:
    say = np.abs(old.evidence[rows]) + np.abs(new.evidence[rows])
    changed = (old.densities[rows] != new.densities[rows]) & (say > 0)
    what = f"of {counted(len(rows), 'patch', 'patches')} went to another density"
    return _strongest(boxes, changed, say, what)


def _changed_sides(old: np.ndarray, new: np.ndarray, boxes: np.ndarray, *noun: str) -> Changes:
    """From (places,) evidence. For the ranking, both models' are brought to one scale."""
    shift = new / (np.abs(new).sum() or 1) - old / (np.abs(old).sum() or 1)
    what = f"of {counted(len(new), *noun)} changed sides"
    return _strongest(boxes, (old > 0) != (new > 0), np.abs(shift), what)


def _strongest(boxes: np.ndarray, changed: np.ndarray, weight: np.ndarray, what: str) -> Changes:
    rows = np.flatnonzero(changed)
    marked = rows[np.argsort(-weight[rows], kind="stable")[:MOST_MARKS]]
    rest = f" The {MOST_MARKS} strongest are framed." * (len(rows) > MOST_MARKS)
    return Changes(boxes[marked], f"{len(rows):,} {what}.{rest}")


def _changed_cells(first: Panel, second: Panel) -> Changes:
    old, new = _heat(first), _heat(second)
    if old is None or new is None:
        return NO_CHANGES
    size = np.array([second.picture.width, second.picture.height])
    cells = np.maximum(1, np.rint(_CELLS * size / size.max())).astype(int)
    old, new = (
        cv2.resize(each, cells.tolist(), interpolation=cv2.INTER_AREA).ravel()
        for each in (old, new)
    )
    down, across = np.indices(cells[::-1]).reshape(2, -1) + 0.5
    boxes = np.column_stack([across, down, np.ones((len(new), 2))]) / np.tile(cells, 2)
    return _changed_sides(_without_noise(old), _without_noise(new), boxes, "square")


def _heat(panel: Panel) -> np.ndarray | None:
    if panel.judgement:
        return panel.judgement.explanation.heat(panel.judgement.label).values
    layers = panel.prediction.layers if panel.prediction else ()
    return next((layer.values for layer in layers if isinstance(layer, Heat)), None)


def _without_noise(heat: np.ndarray) -> np.ndarray:
    """Where no patch lies, rounding leaves tiny values of either sign."""
    return np.where(np.abs(heat) > 1e-6 * np.abs(heat).max(), heat, 0)

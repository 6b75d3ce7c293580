"""Marks that cannot be what was meant."""

import math

import numpy as np

from llmm_core.data.dataset import Dataset
from llmm_core.data.marks.marks import Brush
from llmm_core.errors import InputError

#: In logarithms of width over height: an oblong picture, and two shapes that are the same.
_OBLONG, _SAME_SHAPE = 0.1, 0.02


def check_marks(train: Dataset) -> None:
    """For scanned images. Raises `InputError`."""
    if train.shared_marks and np.all(train.shared_marks.cells == Brush.IGNORE):
        raise InputError("“ignore this” covers the whole of every image; erase some of it")
    for sample in train.samples:
        if marks := sample.marks:
            shape = math.log(sample.scanned.width / sample.scanned.height)
            if (
                abs(shape) > _OBLONG
                and abs(shape + math.log(marks.columns / marks.rows)) < _SAME_SHAPE
            ):
                raise InputError(
                    f"{sample.source}: its marks are rotated by 90°; draw them on the upright image"
                )

"""The masks of the MVTec layout: ground_truth/KIND/NAME_mask.png for test/KIND/NAME.png."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.marks.files import white_of
from llmm_core.data.marks.marks import Brush, Marks


def with_masks(data: Dataset) -> Dataset:
    """An image that has such a mask and no marks of its own is marked where the mask is white."""
    return replace(data, samples=tuple(map(_with_mask, data.samples)))


def _with_mask(sample: Sample) -> Sample:
    if sample.marks or not isinstance(sample.source, Path):
        return sample
    kind, stem = sample.source.absolute().parent, sample.source.stem
    folder = kind.parent.parent / "ground_truth" / kind.name
    for mask in (folder / f"{stem}_mask.png", folder / f"{stem}.png"):
        if kind.parent.name == "test" and mask.is_file():
            return replace(sample, marks=Marks.of(white_of(mask) * np.uint8(Brush.LOOK)))
    return sample

"""Labelled images that have boxes.

Among images with boxes, one that has a label but no box is still to be boxed. It is left out of
training, where its objects would count as background.
"""

from dataclasses import replace

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.sample_edits import each_part
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.data.readers.boxes import without_bad_boxes
from llmm_core.errors import InputError


def is_pending(sample: Sample) -> bool:
    return bool(sample.labels) and not sample.boxes


def without_pending(catalogue: Catalogue) -> Catalogue:
    """As its table of boxes would be read, so that a copied command gives the same figures."""
    if catalogue.source or not catalogue.has_boxes:
        return catalogue
    parts = {}
    for role, part in catalogue.parts.items():
        if part.has_boxes:
            samples = tuple(sample for sample in part.samples if not is_pending(sample))
            names = sorted({name for s in samples for name in s.labels + s.undecided})
            parts[role] = replace(part, samples=samples, classes=tuple(names))
    if "train" not in parts:
        raise InputError("Only test or validation images have boxes. Draw some on training images.")
    return Catalogue(Splits(**parts), held_out_seed=catalogue.held_out_seed)


def with_fitting_boxes(splits: Splits) -> Splits:
    """Without the boxes that lie outside a picture, which may have been replaced by a smaller."""
    return each_part(splits, _with_fitting_boxes)


def _with_fitting_boxes(data: Dataset) -> Dataset:
    samples, rejected = [], list(data.rejected)
    for sample in data.samples:
        checked, faults = without_bad_boxes(sample)
        samples.append(checked if faults else sample)
        rejected += faults
    return replace(data, samples=tuple(samples), rejected=tuple(rejected))

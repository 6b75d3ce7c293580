"""Labelled images that have boxes.

Among images with boxes, one that has a label but no box is still to be boxed. It is left out of
training, where its objects would count as background.
"""

from dataclasses import replace

from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.dataset import Sample, Splits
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
        raise InputError("No training image has a box yet: so far you have boxed held-out images.")
    return Catalogue(Splits(**parts), held_out_seed=catalogue.held_out_seed)


def with_fitting_boxes(splits: Splits) -> Splits:
    """Without the boxes that lie outside a picture, which may have been replaced by a smaller."""
    parts = {}
    for role, part in splits.parts.items():
        samples, rejected = [], list(part.rejected)
        for sample in part.samples:
            checked, faults = without_bad_boxes(sample)
            samples.append(checked if faults else sample)
            rejected += faults
        parts[role] = replace(part, samples=tuple(samples), rejected=tuple(rejected))
    return Splits(**parts)

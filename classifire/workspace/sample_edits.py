"""Changes to one labelled image, of which the edits of a catalogue are made."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from llmm_core.data.dataset import Dataset, Sample


def renamed(sample: Sample, names: Mapping[str, str]) -> Sample:
    labels = {names.get(name, name) for name in sample.labels}
    undecided = {names.get(name, name) for name in sample.undecided}
    # Only a label that has lost a box is both present and undecided.
    unboxed = sample.unboxed if sample.boxes else ()
    undecided -= labels - {names.get(name, name) for name in unboxed}
    boxes = tuple(replace(box, label=names.get(box.label, box.label)) for box in sample.boxes)
    return replace(
        sample, labels=tuple(sorted(labels)), undecided=tuple(sorted(undecided)), boxes=boxes
    )


def untagged(sample: Sample, name: str) -> Sample:
    return replace(
        sample,
        labels=tuple(tag for tag in sample.labels if tag != name),
        undecided=tuple(tag for tag in sample.undecided if tag != name),
        boxes=tuple(box for box in sample.boxes if box.label != name),
    )


def same_picture(one: Sample, other: Sample) -> bool:
    return one.key == other.key


def refiled_sample(sample: Sample, found: Mapping[Path, Sample]) -> Sample:
    """At the place where it was `found`. It stays a record of the picture that it was."""
    new = found.get(sample.source)
    if new is None:
        return sample
    facts = new.facts if same_picture(sample, new) else sample.facts
    return replace(sample, file=new.file, facts=facts)


def refiled(data: Dataset, found: Mapping[Path, Sample]) -> Dataset:
    return replace(data, samples=tuple(refiled_sample(sample, found) for sample in data.samples))

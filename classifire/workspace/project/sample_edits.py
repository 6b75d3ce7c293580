"""Changes to one labelled image, of which the edits of a catalogue are made."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from llmm_core.data.dataset import Box, Dataset, Sample, Splits
from llmm_core.data.images.source import Source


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


def reboxed(sample: Sample, boxes: Sequence[Box]) -> Sample:
    """A label that has lost a box stays `unboxed`, until the user gives it one more."""
    if not (boxes or sample.boxes):
        return sample.with_boxes(())
    gained = Counter(box.label for box in boxes) - Counter(box.label for box in sample.boxes)
    return sample.with_boxes(boxes, sample.unboxed.intersection(sample.undecided) - {*gained})


def same_picture(one: Sample, other: Sample) -> bool:
    return one.key == other.key


def refiled_sample(sample: Sample, found: Mapping[Source, Sample]) -> Sample:
    """At the place where it was `found`. It stays a record of the picture that it was."""
    new = found.get(sample.source)
    if new is None:
        return sample
    facts = new.facts if same_picture(sample, new) else sample.facts
    return replace(sample, source=new.source, facts=facts)


def each_part(splits: Splits, change: Callable[[Dataset], Dataset]) -> Splits:
    return Splits(**{role: change(part) for role, part in splits.parts.items()})


def each_sample(splits: Splits, change: Callable[[Sample], Sample]) -> Splits:
    return each_part(splits, lambda part: replace(part, samples=tuple(map(change, part.samples))))

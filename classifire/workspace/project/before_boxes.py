"""What drawing boxes has displaced, to be given back when the boxes go."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from llmm_core.data.dataset import Labelling, Sample, Splits
from llmm_core.data.images.source import Source
from llmm_core.task.settings import Settings


@dataclass(frozen=True, eq=False)
class BeforeBoxes:
    labelling: Labelling
    #: The images that have been boxed or called background, with the labels that they had.
    samples: Mapping[Source, Sample] = field(default_factory=dict)
    #: Those whose place the preset `detector` took, if it did.
    settings: Settings | None = None

    def noting(self, sample: Sample) -> "BeforeBoxes":
        return replace(self, samples={**self.samples, sample.source: sample})

    def restored(self, sample: Sample) -> Sample:
        old = self.samples.get(sample.source, sample)
        return replace(sample, labels=old.labels, undecided=old.undecided)

    def has_ended(self, splits: Splits) -> bool:
        """Whether no box is left but those that came with held-out images."""
        drawn_on = (s for part in splits.parts.values() for s in part.samples if s.boxes)
        return not splits.train.has_boxes and not any(s.source in self.samples for s in drawn_on)

    def given_back(self, splits: Splits) -> Splits:
        """`splits` with their old labels and, if each image has one label again, their old task."""
        parts = {}
        for role, part in splits.parts.items():
            samples = tuple(map(self.restored, part.samples))
            names = dict.fromkeys([*part.classes, *(name for s in samples for name in s.labels)])
            parts[role] = replace(part, samples=samples, classes=tuple(names))
        plain = {role: part for role, part in parts.items() if not part.has_boxes}
        single = all(len(s.labels) == 1 for part in plain.values() for s in part.samples)
        if self.labelling == "classes" and single:
            for role, part in plain.items():
                parts[role] = replace(
                    part, labelling="classes", classes=tuple(sorted(part.classes))
                )
        return Splits(**parts)

"""What the readers of all layouts share: collecting samples by role into data sets."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from llmm_core.data.dataset import Box, Dataset, Labelling, Rejected, Sample
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role
from llmm_core.errors import InputError


class Gathering:
    """The samples that have been read from `source`, and what was left out."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self._samples: dict[Role, list[Sample]] = defaultdict(list)
        self._rejected: list[tuple[Role, Rejected]] = []
        self._count = 0

    def add(self, sample: Sample, role: Role = "train") -> None:
        self._count += 1
        refuse_too_many(self.source, images=self._count)
        self._samples[role].append(sample)

    def add_boxed(self, sample: Sample, role: Role = "train") -> None:
        """Add `sample`, tagged by those of its boxes that can be used."""
        sample, rejected = without_bad_boxes(sample)
        self._rejected += [(role, entry) for entry in rejected]
        self.add(sample, role)

    def reject(self, file: Path, reason: str, role: Role = "train") -> None:
        self._rejected.append((role, Rejected(file, reason)))

    def datasets(
        self, labelling: Labelling, classes: Sequence[str] | None = None
    ) -> dict[Role, Dataset]:
        """A data set for each role that has images. Classes default to the names in use."""
        if not self._samples:
            cause = f"no usable images; {self._rejected[0][1]}" if self._rejected else "no images"
            raise InputError(f"{self.source}: has {cause}")
        main = "train" if "train" in self._samples else next(iter(self._samples))
        datasets = {}
        for role, samples in self._samples.items():
            # A tag that is absent from all test images is still a question to ask of them.
            naming = samples + self._samples[main] if labelling == "tags" else samples
            names = classes or sorted({name for s in naming for name in s.labels + s.undecided})
            refuse_too_many(self.source, classes=len(names))
            if labelling == "tags" and (joined := [name for name in names if ";" in name]):
                raise InputError(
                    f"{self.source}: {joined[0]!r} cannot be a tag or a box's label, "
                    "as ';' stands between tags; rename it"
                )
            rejected = tuple(
                entry
                for owner, entry in self._rejected
                if role == (owner if owner in self._samples else main)
            )
            datasets[role] = Dataset(tuple(samples), tuple(names), labelling, rejected, self.source)
        return datasets


def without_bad_boxes(sample: Sample) -> tuple[Sample, list[Rejected]]:
    """Drop boxes with no area or wholly outside the image, as far as its size is known.

    The object may well be there, so the label of a dropped box becomes `Sample.unboxed`.
    """
    size = (sample.facts.width, sample.facts.height) if sample.facts else (math.inf, math.inf)
    kept, unboxed, rejected = [], set(sample.unboxed), []
    for box in sample.boxes:
        if fault := _fault(box, *size):
            unboxed.add(box.label)
            origin = f" ({box.origin})" if box.origin else ""
            rejected.append(Rejected(sample.source, f"the box of {box.label!r} {fault}{origin}"))
        else:
            kept.append(box)
    return sample.with_boxes(kept, unboxed), rejected


def _fault(box: Box, width: float, height: float) -> str | None:
    if not all(map(math.isfinite, (box.x, box.y, box.width, box.height))):
        return "needs four plain numbers"
    if box.width <= 0 or box.height <= 0:
        return "has no area"
    if max(box.width, box.height) < 1 and math.isfinite(width):
        return "is smaller than a pixel"
    if box.x >= width or box.y >= height or box.x + box.width <= 0 or box.y + box.height <= 0:
        return "lies outside the image"
    return None

"""Frames that become examples of a class. Those of one recording are one group."""

import re
from collections.abc import Iterable
from itertools import count

import cv2

from classifire.workspace.camera.feed import Frame
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.own_files import Pasted
from llmm_core.cache import Cache
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.progress import finish

#: Frames that follow each other more closely teach nothing new.
FRAMES_A_SECOND = 5
#: A key that sticks does not fill the project.
MOST_FRAMES = 150
_JPEG = cv2.IMWRITE_JPEG_QUALITY, 85
_GROUP = re.compile(r"recording \d+")


class Recording:
    def __init__(self, label: str) -> None:
        self.label = label
        self._samples: dict[Pasted, Sample] = {}
        self._due = 0.0

    def __len__(self) -> int:
        return len(self._samples)

    def offer(self, frame: Frame) -> None:
        """Keep it, if its time has come. It is scanned now, so that the end needs no job."""
        if frame.time < self._due:
            return
        self._due = frame.time + 1 / FRAMES_A_SECOND
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2BGR), _JPEG)[1]
        picture = Pasted.of(jpeg.tobytes())
        alone = Dataset((Sample(picture, (self.label,)),), (self.label,))
        for sample in finish(scan(alone, Cache(gigabytes=0))).samples:
            self._samples[picture] = sample

    def new_samples(self, catalogue: Catalogue | None) -> list[Sample]:
        """As a group of their own. A picture that the `catalogue` has already stays as it is."""
        known = catalogue.by_file if catalogue else {}
        taken = {entry.sample.group for entry in known.values()}
        group = next(name for number in count(1) if (name := f"recording {number}") not in taken)
        return [
            Sample(picture, sample.labels, group=group, facts=sample.facts)
            for picture, sample in self._samples.items()
            if picture not in known
        ]


def with_samples(catalogue: Catalogue | None, samples: list[Sample]) -> Catalogue:
    if catalogue:
        return catalogue.added(samples)
    return Catalogue(Splits(Dataset(tuple(samples), samples[0].labels)))


def recordings_in(samples: Iterable[Sample]) -> int:
    groups = {sample.group for sample in samples}
    return sum(bool(group and _GROUP.fullmatch(group)) for group in groups)

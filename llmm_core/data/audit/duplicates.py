"""Finding the images that belong together: copies of one picture, frames, and bursts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntFlag, auto

import numpy as np

from llmm_core.cache import Cache, stage_key
from llmm_core.data.audit.copies.bursts import burst_links
from llmm_core.data.audit.copies.components import joined, joined_up_to
from llmm_core.data.audit.copies.links import find_links
from llmm_core.data.audit.fingerprint import unpack
from llmm_core.data.dataset import Dataset, Facts
from llmm_core.threads import single_blas

#: Raise it when the search, or the thumbnails that it works on, would give other groups.
_VERSION = 2
#: A chain of more than this many files, and this share of all, is cut into stretches of that share.
_LONG, _SWALLOWING, _STRETCH = 20, 2 / 3, 0.15


class Likeness(IntFlag):
    """What the search found out about an image."""

    #: It is another's picture, changed: resized, mirrored, turned, cropped and so on.
    COPY = auto()
    #: It shares most of its view with another.
    FRAME = auto()
    BURST = auto()
    #: It is one of many that look alike, as a fixed camera's do.
    LOOK_ALIKE = auto()
    #: It is in a chain of frames that held nearly all images, and was cut into stretches.
    CUT = auto()


@dataclass(frozen=True, eq=False)
class Copies:
    """Which images belong together. It rests on the files alone, never on their labels."""

    #: For each image, the position of the first that shows the same picture or is of its burst.
    first: np.ndarray
    #: For each image, its `Likeness`s.
    marks: np.ndarray

    @property
    def groups(self) -> list[list[int]]:
        groups = defaultdict(list)
        for position in np.flatnonzero(np.bincount(self.first)[self.first] > 1).tolist():
            groups[self.first[position]].append(position)
        return list(groups.values())

    def count(self, mark: Likeness) -> int:
        return int(np.count_nonzero(self.marks & mark))

    def subset(self, rows: Iterable[int]) -> "Copies":
        """That of the images at `rows`, in this order. Those linked through others stay linked."""
        kept = np.fromiter(rows, np.intp)
        _, earliest, unit = np.unique(self.first[kept], return_index=True, return_inverse=True)
        return Copies(earliest[unit], self.marks[kept])


@single_blas
def find_copies(facts: Sequence[Facts]) -> Copies:
    """The time grows with the number of images, and their order does not change the groups."""
    digests = np.array([f.digest for f in facts], str)
    _, distinct, picture = np.unique(digests, return_index=True, return_inverse=True)
    pairs, marks = _links([facts[at] for at in distinct])
    pairs, cut = _without_swallowing_chain(len(distinct), pairs)
    marks[cut] |= Likeness.CUT
    return Copies(joined(distinct[picture], distinct[pairs]), marks[picture])


def copies_in(*datasets: Dataset, cache: Cache | None = None) -> Copies:
    """Those of scanned data, with the images of all `datasets` in a row. A `cache` keeps them."""
    facts = [each for dataset in datasets for each in dataset.facts]
    if cache is None:
        return find_copies(facts)
    key = stage_key(
        "copies", _VERSION, [(each.digest, each.shot, len(each.thumbnail)) for each in facts]
    )
    return Copies(**cache.remember(key, lambda: vars(find_copies(facts))))


def _links(facts: Sequence[Facts]) -> tuple[np.ndarray, np.ndarray]:
    """(links, 2) positions of different files, the firmest link first, and each file's marks."""
    marks = np.zeros(len(facts), np.int64)
    bursts = burst_links([f.shot for f in facts])
    marks[bursts] |= Likeness.BURST
    # A project's missing images have no thumbnail.
    seen = np.flatnonzero([bool(f.thumbnail) for f in facts])
    if len(seen) < 2:
        return bursts, marks
    links = find_links(*unpack([facts[at].thumbnail for at in seen.tolist()]))
    marks[seen[links.pairs[~links.frames]]] |= Likeness.COPY
    marks[seen[links.pairs[links.frames]]] |= Likeness.FRAME
    marks[seen[links.look_alike]] |= Likeness.LOOK_ALIKE
    return np.vstack([bursts, seen[links.pairs]]), marks


def _without_swallowing_chain(count: int, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The links to keep, and the files that were cut apart so that some are left to measure on."""
    unit = joined(np.arange(count), pairs)
    cut = np.bincount(unit)[unit] > max(_LONG, _SWALLOWING * count)
    kept = ~cut[pairs[:, 0]]
    if cut.any():
        kept[~kept] = joined_up_to(int(_STRETCH * count), count, pairs[~kept])
    return pairs[kept], cut

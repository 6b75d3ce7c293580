"""Plain-text files for watching `lflmm` train. The thesis names them and gives no layout."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from llmm_core.data.readers.fire_list import FireList
from llmm_core.fire.text import spelled, write_lines
from llmm_core.models.corpus import Corpus
from llmm_core.models.gaussians import Gaussians, to_mixture


def write_derivatives(path: Path, gradient: np.ndarray) -> None:
    """One a line, in the order of `Model.parameters`."""
    write_lines(path, map(repr, gradient.tolist()), zipped=False)


def write_memberships(
    path: Path, listing: FireList, corpus: Corpus, gmds: Mapping[int, Sequence[Gaussians]]
) -> None:
    """A line for each image and suffix: both, the class, and each feature's density in it."""
    lines = []
    for feature, classes in sorted(gmds.items()):
        bags, suffix = corpus.bags[feature], listing.suffixes[feature]
        alignment = to_mixture(classes, weighted=False).totals(bags, align=True).alignment
        for image, entry in enumerate(listing.entries):
            own = alignment[corpus.truth[image, 0], bags.offsets[image] : bags.offsets[image + 1]]
            lines.append(f"{entry.name} {suffix} {entry.class_number} {spelled(own)}".rstrip())
    write_lines(path, lines, zipped=False)

"""Refusing a detector that would not fit in memory, before any window is cut."""

from llmm_core.classifier.feasibility import (
    check_memory,
    describing_bytes,
    learning_needs,
    most_densities,
    stored_bytes,
)
from llmm_core.detection.sliding.lattice import NODES_A_TILE, WINDOWS_A_SHEET, Lattice
from llmm_core.threads import thread_count

#: Windows are held as they were cut, as the corpus of one round, and as that of the next.
_COPIES = 3


def check_feasible(lattice: Lattice, classes: int, windows: int, learners: int) -> None:
    """`windows` counts those that all rounds may add, and `classes` the background too."""
    settings = lattice.settings
    offsets = zip(*(shape.offsets for shape in lattice.shapes), strict=True)
    patches = [max(map(len, own)) for own in offsets]
    window = int((2 * lattice.rim + 1).prod()) * lattice.stride**2
    cutting = WINDOWS_A_SHEET * describing_bytes(settings, patches, window)
    nodes = int((2 * lattice.rim + NODES_A_TILE).prod())
    shared = [nodes * len(set(feature.sizes)) for feature in settings.features]
    searching = describing_bytes(settings, shared, nodes * lattice.stride**2)
    scores = max(shared) * classes * most_densities(settings) * 4
    check_memory(
        learning_needs(settings, patches, windows, 1, classes, learners)
        | {
            "lower image.size or detection.rounds, or raise features.points.spacing": (
                _COPIES * windows * stored_bytes(settings, patches) + thread_count() * cutting
            ),
            "lower detection.stride, or use smaller patches": thread_count() * searching,
            "lower model.densities": thread_count() * scores,
        }
    )

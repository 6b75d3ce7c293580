"""Choosing the training patches for a map, and the plane on which they are shown."""

from dataclasses import dataclass, field, replace

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.inspection.bank import PatchBank
from llmm_core.inspection.glyphs import Glyph, Look, descriptor_glyph
from llmm_core.inspection.patch_map import Scatter, leads
from llmm_core.inspection.plane import Plane, deciding_axes

_DOTS = 1800
#: More cannot be told apart by their colours.
_MOST_CLASSES = 7
_EDGES = np.array([[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])


@dataclass(frozen=True, eq=False)
class BankScatter:
    scatter: Scatter
    #: Of its sides.
    names: tuple[str, ...]
    bank: PatchBank = field(repr=False)
    #: (dots,): their rows in the bank.
    rows: np.ndarray = field(repr=False)
    #: The descriptors at the left, right, lower and upper edge, if there is anything to see.
    edges: list[Glyph] = field(repr=False)


def scatter_bank(
    bank: PatchBank, classifier: Classifier, label: str, component: int | None, by_density: bool
) -> BankScatter:
    """On a principal `component` and the next or, with none, where the model decides."""
    names, classes, members = _sides(bank, classifier, label)
    random = np.random.default_rng(0)
    chosen = [random.permutation(np.flatnonzero(own))[: _DOTS // len(names)] for own in members]
    rows, sides = np.concatenate(chosen), np.repeat(np.arange(len(names)), [*map(len, chosen)])
    vectors, projection = bank.bags.values[rows], bank.pipeline.projections[bank.feature]
    appearance, axes = bank.appearance[rows], np.zeros((vectors.shape[1], 2))
    scatter = Scatter(
        Plane.through(vectors, axes), vectors, sides, classes, bank.bags.position_columns
    )
    if component is None:
        side = names.index(label) if by_density else None
        axes = deciding_axes(vectors, leads(scatter, classifier.model.parts[bank.feature], side))
    elif projection.pca:
        axes = np.eye(len(axes), 2, -min(component, max(0, appearance.shape[1] - 2)))
    else:
        directions = np.linalg.svd(appearance - appearance.mean(0), full_matrices=False)[2]
        axes[: appearance.shape[1]] = directions.take([component, component + 1], 0, mode="wrap").T
    plane = Plane.through(vectors, axes)
    ends = projection.back_project(plane.lift(_EDGES))
    edges = [descriptor_glyph(projection.feature, values) for values in ends]
    edges = [glyph for glyph in edges if glyph.look is not Look.BARS]
    return BankScatter(replace(scatter, plane=plane), names, bank, rows, edges)


def _sides(
    bank: PatchBank, classifier: Classifier, label: str
) -> tuple[tuple[str, ...], tuple[int, ...], list[np.ndarray]]:
    """Their names, their classes in the model, and the masks of their patches in the bank.

    Of many classes, those are taken whose mean patches are nearest to that of `label`.
    """
    members = {
        name: np.array([name in sample.labels for sample in bank.samples])[bank.images]
        for name in classifier.classes
    }
    if classifier.labelling == "tags":
        present = int(classifier.model_classes[classifier.classes.index(label)])
        return (label, f"no {label}"), (present, present - 1), [members[label], ~members[label]]
    names = classifier.classes
    if len(names) > _MOST_CLASSES:
        means = {
            name: bank.appearance[own].sum(0) / max(1, own.sum()) for name, own in members.items()
        }
        distances = {name: np.linalg.norm(means[name] - means[label]) for name in names}
        nearest = sorted(names, key=lambda name: (name != label, distances[name]))
        names = tuple(nearest[:_MOST_CLASSES])
    return names, tuple(map(classifier.classes.index, names)), [members[name] for name in names]

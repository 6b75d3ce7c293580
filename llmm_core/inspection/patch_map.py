"""A model on a plane: its Gaussians as ellipses, and where each class and density wins.

The ellipses are the Gaussians' exact shadows on the plane. The ground is a slice: each place is
scored as the mean patch that lies there. Dots are scored in all their dimensions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from llmm_core.classifier.explaining.legend import mixture_of
from llmm_core.features.bags import Bags
from llmm_core.inspection.derivation import pooling_of, scores_of
from llmm_core.inspection.plane import GRID, Plane, borders, grid_places
from llmm_core.models.gaussians import Gaussians, to_mixture
from llmm_core.models.part import Part
from llmm_core.models.tied import Tied
from llmm_core.threads import single_blas

#: The group of a dot of another class, and of ground on which no class has a say.
NOBODY = -1
_STRONGEST_QUANTILE, _MINOR_SHARE = 0.7, 0.4
#: Every g is at most quadratic, so these six places fix it on the whole plane.
_ANCHORS = np.array([[0, 0], [1, 0], [0, 1], [0.5, 0], [0, 0.5], [0.5, 0.5]])


@dataclass(frozen=True, eq=False)
class Scatter:
    """Patches on a plane. They stay where they are while the model learns."""

    plane: Plane
    #: (patches, D)
    vectors: np.ndarray = field(repr=False)
    #: (patches,): which of the `classes` each one's image has.
    sides: np.ndarray = field(repr=False)
    #: Those of the model's classes that are compared.
    classes: tuple[int, ...]
    position_columns: int = 0


class Ellipse(NamedTuple):
    group: int
    #: (steps, 2): where its centre has been since the last split, and at last where it is.
    trail: np.ndarray
    #: (2, 2): see `Plane.outlines`.
    outline: np.ndarray
    weight: float


@dataclass(frozen=True, eq=False)
class PatchMap:
    """Places are shares of the map, from its lower left. A *group* is a side or a density."""

    #: (patches, 2) and (patches,)
    dots: np.ndarray
    groups: np.ndarray
    #: Both `GRID`: the group that wins, and from 0 to 1 how clearly the place speaks for its class.
    ground: np.ndarray
    strength: np.ndarray
    #: Both (segments, 2, 2): between classes, and between the densities of a class.
    borders: np.ndarray
    seams: np.ndarray
    ellipses: list[Ellipse]
    #: The share of the dots for which the ground under them names the true winner.
    faithfulness: float

    @property
    def has_silence(self) -> bool:
        return bool((self.ground == NOBODY).any())


class _Colouring(NamedTuple):
    groups: np.ndarray
    ground: np.ndarray
    #: `GRID`: by how much the ground's class leads.
    lead: np.ndarray
    borders: np.ndarray
    seams: np.ndarray
    #: (patches,): the group that wins each dot in all dimensions.
    winners: np.ndarray


@single_blas
def map_patches(
    scatter: Scatter,
    part: Part,
    side: int | None = None,
    gaussians: Sequence[Sequence[Gaussians]] = (),
    off: Iterable[tuple[int, int]] = (),
) -> PatchMap:
    """The groups are the sides or, for one `side`, its densities.

    `gaussians` are those of all classes at each step since the last split, if the part is a GMD.
    `off` are the side and the number of each density that is switched off.
    """
    scores, places = _on_plane(scatter, part), scatter.plane.place(scatter.vectors)
    said = _class_scores(scatter, part, scores).reshape(*GRID, -1)
    scores = scores.reshape(*GRID, *scores.shape[1:])
    if side is None:
        coloured, judged = _by_class(scatter, part, scores, said), np.ones(len(places), bool)
    else:
        coloured, judged = _by_density(scatter, part, scores, said, side), scatter.sides == side
    lead, agreed = coloured.lead, (_under(coloured.ground, places) == coloured.winners)[judged]
    strongest = np.quantile(lead[lead > 0], _STRONGEST_QUANTILE) if lead.any() else 1
    ground = coloured.ground
    for owner, density in off:
        ground = np.where(
            _with_silence(part, scores[:, :, owner]).argmax(-1) == density, NOBODY, ground
        )
    return PatchMap(
        places,
        coloured.groups,
        ground,
        (lead / strongest).clip(0, 1),
        coloured.borders,
        coloured.seams,
        _ellipses(scatter, side, gaussians) if gaussians else [],
        float(agreed.mean()) if len(agreed) else 1.0,
    )


def _by_class(scatter: Scatter, part: Part, scores: np.ndarray, said: np.ndarray) -> _Colouring:
    """From the grid's `scores` of the densities, and what each class has `said` there."""
    count, ranked = len(scatter.classes), np.sort(said, -1)
    ground, seams = _best(said, count), []
    for side in np.unique(ground[ground != NOBODY]).tolist():
        lines = borders(scores[:, :, side])
        seams.append(lines[_under(ground, lines[:, 0]) == side])
    dots = _density_scores(scatter, part, scatter.vectors)
    winners = _best(_class_scores(scatter, part, dots, scatter.vectors), count)
    lead, lines = ranked[..., -1] - ranked[..., -2], np.concatenate([np.zeros((0, 2, 2)), *seams])
    return _Colouring(scatter.sides, ground, lead, borders(said), lines, winners)


def _by_density(
    scatter: Scatter, part: Part, scores: np.ndarray, said: np.ndarray, side: int
) -> _Colouring:
    count, own = scores.shape[-1], _with_silence(part, scores[:, :, side])
    both = np.dstack([said[..., side], np.delete(said, side, -1).max(-1)])
    dots = _density_scores(scatter, part, scatter.vectors)[:, side]
    winners = _best(_with_silence(part, dots), count)
    groups, lead = np.where(scatter.sides == side, winners, NOBODY), (both @ (1, -1)).clip(0)
    return _Colouring(groups, _best(own, count), lead, borders(both), borders(own), winners)


def leads(scatter: Scatter, part: Part, side: int | None) -> np.ndarray:
    """(patches, K): by how much each class, and each density, scores above the others.

    A plane that tells these well shows what decides. For one `side`, its densities count most.
    """
    scores = _density_scores(scatter, part, scatter.vectors)
    classes = _class_scores(scatter, part, scores, scatter.vectors)
    densities = scores.reshape(len(scores), -1) if side is None else scores[:, side]
    densities = _with_silence(part, densities[:, np.isfinite(densities[0])])

    def standard(block: np.ndarray) -> np.ndarray:
        block = block - block.mean(1, keepdims=True)
        return np.asarray(block / (np.linalg.norm(block - block.mean(0)) or 1))

    major, minor = (classes, densities) if side is None else (densities, classes)
    return np.hstack([standard(major), _MINOR_SHARE * standard(minor)])


def _density_scores(scatter: Scatter, part: Part, vectors: np.ndarray) -> np.ndarray:
    """(vectors, sides, I)"""
    if isinstance(part, Tied):
        shared = to_mixture([part.codebook.gaussians], weighted=False)
        return scores_of(shared, vectors, 0).repeat(len(scatter.classes), 1)
    mixture = mixture_of(part)
    assert mixture is not None
    return scores_of(mixture, vectors, scatter.position_columns)[:, scatter.classes]


def _on_plane(scatter: Scatter, part: Part) -> np.ndarray:
    """(grid places, sides, I)"""

    def monomials(places: np.ndarray) -> np.ndarray:
        u, v = places.T
        return np.column_stack([u**0, u, v, u * u, u * v, v * v])

    known = _density_scores(scatter, part, scatter.plane.lift(_ANCHORS))
    mixing = monomials(grid_places()) @ np.linalg.inv(monomials(_ANCHORS))
    lacking = np.isinf(known[0])
    # With the places side by side in memory, pooling over a few densities is many times faster.
    scores = np.moveaxis(np.tensordot(np.where(lacking, 0, known), mixing, (0, 1)), -1, 0)
    scores[:, lacking] = -np.inf
    return scores


def _class_scores(
    scatter: Scatter, part: Part, scores: np.ndarray, vectors: np.ndarray | None = None
) -> np.ndarray:
    """(vectors, sides) from their densities' `scores`. With no `vectors`, of the grid."""
    if mixture := mixture_of(part):
        return _with_silence(part, pooling_of(mixture).of(scores))
    vectors = scatter.plane.lift(grid_places()) if vectors is None else vectors
    return part.patch_scores(Bags.single(vectors)).scores[:, scatter.classes]


def _with_silence(part: Part, scores: np.ndarray) -> np.ndarray:
    """A silent density is one more entry along the last axis."""
    mixture = mixture_of(part)
    silence = np.zeros((*scores.shape[:-1], int(bool(mixture and mixture.silent))))
    return np.concatenate([scores, silence], -1)


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """Along the last axis, in which silence may follow `count` groups."""
    winners = scores.argmax(-1)
    return np.where(winners < count, winners, NOBODY)


def _under(grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    x, y = np.rint(places.clip(0, 1) * np.subtract(GRID[::-1], 1)).astype(np.intp).T
    return np.asarray(grid[y, x])


def _ellipses(
    scatter: Scatter, side: int | None, steps: Sequence[Sequence[Gaussians]]
) -> list[Ellipse]:
    ellipses = []
    for at in range(len(scatter.classes)) if side is None else [side]:
        own = [step[scatter.classes[at]] for step in steps]
        # A density that was deleted would shift the others' trails.
        trails = [scatter.plane.place(each.means) for each in own if len(each) == len(own[-1])]
        figures = np.stack(trails, 1), scatter.plane.outlines(own[-1]), own[-1].weights.tolist()
        ellipses += [
            Ellipse(at if side is None else density, *each)
            for density, each in enumerate(zip(*figures, strict=True))
        ]
    return ellipses

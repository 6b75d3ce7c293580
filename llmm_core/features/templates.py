"""Finding the object in a picture, so that positions can count relative to it.

Each class has a template: a direction w_cab for each cell (a, b) of a box. With f_ab the pooled
vectors of the patches in that cell, the box's evidence for the class is

    e_c(box) = bias_c + Σ_ab w_cab · f_ab(box)

The object is in the box with the most evidence for any class. Pooling is separable, so all boxes
are scored by two matrix products.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.features.describing import Described
from llmm_core.features.projection import Projection
from llmm_core.features.tiling import Rectangle
from llmm_core.threads import single_blas

#: A box has this many cells along each side, and its edges lie on a grid of this many steps.
CELLS, _STEPS = 5, 24
_SHORTEST = 7
#: Of the first principal components.
_MOST_DIMENSIONS = 64
#: What the whole picture is like says little of where its object is. This much of it is removed.
_CENTRING = 0.7
#: The mean of few patches is noisy, so small boxes would win by chance. Their vectors are shrunk
#: by this power of their share of the picture's area.
_AREA_POWER = 0.55

#: (spans,) each: where the spans that a box can have along one side begin and end, in steps.
_STARTS, _ENDS = np.triu_indices(_STEPS + 1, _SHORTEST)


def _pooling_weights() -> np.ndarray:
    """(spans, CELLS, steps): a triangle around the middle of each cell of each span."""
    widths = ((_ENDS - _STARTS) / CELLS)[:, None, None]
    middles = _STARTS[:, None, None] + (np.arange(CELLS)[:, None] + 0.5) * widths
    weights = np.maximum(0, 1 - np.abs(np.arange(_STEPS) + 0.5 - middles) / widths)
    weights *= (widths * CELLS / _STEPS) ** _AREA_POWER / weights.sum(2, keepdims=True)
    return weights.astype(np.float32)


_POOLING = _pooling_weights()
SPANS = len(_POOLING)
#: The middle two thirds.
MIDDLE_SPAN = int(np.flatnonzero((_STARTS == _STEPS // 6) & (_ENDS + _STARTS == _STEPS))[0])


def template_dimensions(projection: Projection) -> int:
    return min(_MOST_DIMENSIONS, projection.dimensions - projection.position_columns)


def feature_map(described: Described, projection: Projection) -> np.ndarray:
    """(steps, steps, D): the sum of the vectors at each step, as if each had one patch."""
    dimensions = template_dimensions(projection)
    shares = (described.places[:, :2] + 0.5) / (described.width, described.height)
    x, y = (shares * _STEPS).astype(np.intp).clip(0, _STEPS - 1).T
    steps = y * _STEPS + x
    ends = np.bincount(steps, minlength=_STEPS**2).cumsum()
    spans = np.column_stack([np.append(0, ends[:-1]), ends])
    vectors = projection.apply(*described)[np.argsort(steps, kind="stable")]
    sums = Bags(vectors, spans, unit=projection.unit).sums[:, :dimensions]
    sums = (sums - _CENTRING * sums.mean(0)) * (_STEPS**2 / max(1, len(steps)))
    return sums.reshape(_STEPS, _STEPS, dimensions).astype(np.float32)


def pooled(vectors: np.ndarray, down: int, across: int) -> np.ndarray:
    """f: (CELLS, CELLS, D), of the box with these spans in a `feature_map`."""
    rows = _POOLING[down] @ vectors.reshape(_STEPS, -1)
    return _POOLING[across] @ rows.reshape(CELLS, _STEPS, -1)


def best_box(vectors: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> tuple[int, int]:
    """The spans down and across that maximise e, for (classes, CELLS, CELLS, D) `weights`."""
    dimensions, pooling = vectors.shape[2], _POOLING.reshape(SPANS, -1)
    by_step = weights.reshape(-1, dimensions) @ vectors.reshape(-1, dimensions).T
    by_step = by_step.reshape(-1, CELLS, CELLS, _STEPS, _STEPS).swapaxes(2, 3)
    evidence = pooling @ by_step.reshape(len(weights), pooling.shape[1], -1) @ pooling.T
    return divmod(int((evidence + biases[:, None, None]).max(0).argmax()), SPANS)


@dataclass(frozen=True, eq=False)
class Templates:
    """They look at the first feature type."""

    #: (classes, CELLS, CELLS, D) and (classes,)
    weights: np.ndarray
    biases: np.ndarray
    #: Those that were made without each fold of the training images. They are not saved.
    by_fold: tuple["Templates", ...] = ()
    #: While the training images are encoded: by content key, those of each one's fold.
    held_out: Mapping[str, "Templates"] = field(default_factory=dict)

    @single_blas
    def within_box(
        self, described: Sequence[Described], projection: Projection
    ) -> tuple[Described, ...]:
        """The patches of the object, with its box."""
        down, across = best_box(feature_map(described[0], projection), self.weights, self.biases)
        steps = np.array([_STARTS[across], _STARTS[down], _ENDS[across], _ENDS[down]])
        edges = steps / _STEPS * np.tile((described[0].width, described[0].height), 2)
        box = Rectangle(*np.rint(edges).astype(int).tolist())
        return tuple(own.subset(box.holds(own.places))._replace(box=box) for own in described)

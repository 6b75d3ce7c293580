"""Learning the templates that find the object, from the labels of whole images alone.

All boxes begin in the middle of their images. In each round, a class's template is made from its
boxes, and each box moves to where that template fits best (congealing). A template is the linear
discriminant of the class's boxes against boxes at random, whose mean is μ₀ and covariance Σ:

    w_c ∝ Σ⁻¹ (μ_c − μ₀), with w_c · (μ_c − μ₀) = √((μ_c − μ₀)ᵀ Σ⁻¹ (μ_c − μ₀))

An image is only ever searched with templates of the other folds. Its own box would otherwise hold
it in place, and would carry its label into the validation figures.
"""

from dataclasses import dataclass, replace

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Dataset
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.errors import InputError
from llmm_core.features.templates import (
    MIDDLE_SPAN,
    SPANS,
    Templates,
    best_box,
    feature_map,
    pooled,
)
from llmm_core.progress import Progress, Work, collect
from llmm_core.task.settings import FOLDS
from llmm_core.threads import single_blas

_ROUNDS = 15
_MOST_A_CLASS, _MOST_IMAGES = 300, 3000
_RANDOM_BOXES = 4000
#: Added to Σ, in units of its mean variance.
_RIDGE = 3


@dataclass(frozen=True, eq=False)
class _Background:
    """Boxes at random: (F,) μ₀ and (F, F) Σ⁻¹, for F = CELLS² · D."""

    mean: np.ndarray
    precision: np.ndarray

    @classmethod
    @single_blas
    def of(cls, maps: list[np.ndarray], random: np.random.Generator) -> "_Background":
        picks = random.integers((len(maps), SPANS, SPANS), size=(_RANDOM_BOXES, 3))
        rows = np.array([pooled(maps[image], *spans).ravel() for image, *spans in picks])
        covariance = np.cov(rows.T)
        ridge = _RIDGE * covariance.diagonal().mean() or 1.0
        return cls(rows.mean(0), np.linalg.inv(covariance + ridge * np.eye(len(covariance))))

    @single_blas
    def templates(self, boxes: np.ndarray, members: np.ndarray) -> Templates:
        """From (images, CELLS, CELLS, D) pooled `boxes` and an (images, classes) mask."""
        centred = boxes.reshape(len(boxes), -1) - self.mean
        means = members.T @ centred / np.maximum(members.sum(0), 1)[:, None]
        weights = means @ self.precision
        weights /= np.sqrt((weights * means).sum(1, keepdims=True)) + 1e-12
        shaped = weights.reshape(-1, *boxes.shape[1:]).astype(np.float32)
        return Templates(shaped, -weights @ self.mean)


def with_templates(
    pipeline: Pipeline, train: Dataset, folds: np.ndarray, cache: Cache, seed: int
) -> Work[Pipeline]:
    """The same pipeline, but it finds the object. `folds` has each scanned image's fold."""
    if train.labelling == "tags":
        raise InputError(
            "model.positions: 'object' needs one class for each image, and these images have tags"
        )
    random = np.random.default_rng([seed, 6])
    # An image that is never held out still must not find itself.
    folds = np.where(folds < 0, np.arange(len(folds)) % FOLDS, folds)
    members = train.truth() == np.arange(len(train.classes))
    most = max(FOLDS, min(_MOST_A_CLASS, _MOST_IMAGES // len(train.classes)))
    rows = np.concatenate([random.permutation(np.flatnonzero(own))[:most] for own in members.T])
    stream = pipeline.extractor(cache).stream(
        train.subset(rows).samples, lambda own: feature_map(own[0], pipeline.projections[0])
    )
    maps = yield from collect("Mapping features", stream, len(rows))
    background, members = _Background.of(maps, random), members[rows]
    boxes = np.array([pooled(each, MIDDLE_SPAN, MIDDLE_SPAN) for each in maps])

    def without(fold: int) -> Templates:
        return background.templates(boxes, members & (folds[rows] != fold)[:, None])

    for done in range(_ROUNDS):
        for fold, templates in enumerate([*map(without, range(FOLDS))]):
            for image in np.flatnonzero(folds[rows] == fold):
                boxes[image] = _fitting_best(maps[image], templates, members[image])
            yield Progress("Finding the objects", done, _ROUNDS)
    by_fold = tuple(map(without, range(FOLDS)))
    held_out = {each.key: by_fold[fold] for each, fold in zip(train.samples, folds, strict=True)}
    templates = replace(background.templates(boxes, members), by_fold=by_fold, held_out=held_out)
    return replace(pipeline, templates=templates)


def as_saved(pipeline: Pipeline) -> Pipeline:
    """Once the training images are encoded, they are searched like any others."""
    if pipeline.templates is None:
        return pipeline
    return replace(pipeline, templates=replace(pipeline.templates, held_out={}))


def without_fold(pipeline: Pipeline, fold: int) -> Pipeline:
    """What found the objects in the training images of this fold."""
    if not (pipeline.templates and pipeline.templates.by_fold):
        return pipeline
    return replace(pipeline, templates=pipeline.templates.by_fold[fold])


@single_blas
def _fitting_best(vectors: np.ndarray, templates: Templates, own: np.ndarray) -> np.ndarray:
    """The pooled box that fits the template of the class that the (classes,) mask `own` marks."""
    return pooled(vectors, *best_box(vectors, templates.weights[own], templates.biases[own]))

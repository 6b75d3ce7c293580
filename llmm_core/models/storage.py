"""Models as trees of JSON values and arrays, checked when they come back.

The kernels trust the shapes that they are given, so nothing unchecked may reach them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, get_args

import numpy as np

from llmm_core.features.projection import Projection
from llmm_core.features.templates import CELLS, Templates, template_dimensions
from llmm_core.models.codebook import Codebook
from llmm_core.models.gaussians import Gaussians
from llmm_core.models.mixture import Mixture, expanded_length
from llmm_core.models.model import Model
from llmm_core.models.part import Part
from llmm_core.models.settings import MOST_POWER, Order
from llmm_core.models.sum_rule import SumRule
from llmm_core.models.tied import Tied


def checked(array: np.ndarray, dtype: str, *shape: int | None) -> np.ndarray:
    """`array` as `dtype`, if it is finite and has this shape. None stands for any length but 0."""
    fits = array.ndim == len(shape) and all(
        length == wanted or (wanted is None and length > 0)
        for length, wanted in zip(array.shape, shape, strict=True)
    )
    if not fits or not np.isfinite(array).all():
        raise ValueError(f"an array of shape {array.shape} does not fit the rest")
    return np.ascontiguousarray(array, dtype)


def own_fields(instance: Any) -> dict[str, Any]:
    """A dataclass's fields by name, without copying them."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def codebook_tree(codebook: Codebook) -> dict[str, Any]:
    return {
        "gaussians": own_fields(codebook.gaussians),
        "statistic": codebook.statistic,
        "mirrored": codebook.mirror is not None,
    }


def codebook_from(tree: Mapping[str, Any], projection: Projection) -> Codebook:
    stored, dimensions = tree["gaussians"], projection.dimensions
    densities = len(stored["counts"])
    gaussians = Gaussians(
        checked(stored["means"], "f8", densities, dimensions),
        checked(stored["variances"], "f8", densities, dimensions),
        checked(stored["counts"], "f8", None),
        checked(stored["lineage"], "f8", densities, 2),
    )
    if min(gaussians.variances.min(), gaussians.counts.min()) <= 0:
        raise ValueError("a density has no spread or no weight")
    if tree["statistic"] not in ("words", "fisher"):
        raise ValueError("a codebook is of an unknown kind")
    return Codebook(gaussians, tree["statistic"], projection.mirror if tree["mirrored"] else None)


def templates_tree(templates: Templates) -> dict[str, Any]:
    return {"weights": templates.weights, "biases": templates.biases}


def templates_from(tree: Mapping[str, Any], projection: Projection) -> Templates:
    weights = checked(tree["weights"], "f4", None, CELLS, CELLS, template_dimensions(projection))
    return Templates(weights, checked(tree["biases"], "f8", len(weights)))


def model_tree(model: Model) -> dict[str, Any]:
    """The codebooks of tied parts are not included: they belong to the features."""
    return {"bias": model.bias, "parts": [_part_tree(part) for part in model.parts]}


def _part_tree(part: Part) -> dict[str, Any]:
    if isinstance(part, Tied):
        return {"type": "tied", "feature": part.feature, "weights": part.weights}
    if isinstance(part, SumRule):
        return _part_tree(part.mixture) | {"type": "sum-rule", "choices": part.choices}
    return {"type": "mixture", **own_fields(part)}


def model_from(
    tree: Mapping[str, Any],
    classes: int,
    columns: Sequence[tuple[int, int]],
    codebooks: Mapping[int, Codebook],
) -> Model:
    """`columns` gives each feature type's dimensions, and how many of those are positions."""
    parts: list[Part] = []
    for part in tree["parts"]:
        feature = range(len(columns)).index(part["feature"])
        if part["type"] == "tied":
            weights = checked(part["weights"], "f4", classes, codebooks[feature].length + 1)
            parts.append(Tied(feature, codebooks[feature], weights))
        else:
            mixture = _mixture_from(part, feature, classes, *columns[feature])
            voting = {"mixture": False, "sum-rule": True}[part["type"]]
            parts.append(SumRule(mixture, int(part["choices"])) if voting else mixture)
    if not parts:
        raise ValueError("the model has no parts")
    return Model(checked(tree["bias"], "f8", classes), tuple(parts))


def _mixture_from(
    tree: Mapping[str, Any], feature: int, classes: int, dimensions: int, position_columns: int
) -> Mixture:
    alphas, live = (
        checked(tree["alphas"], "f4", classes, None),
        checked(tree["live"], "i8", classes),
    )
    densities = alphas.shape[1]
    if (
        tree["order"] not in get_args(Order)
        or not 1 <= live.min() <= live.max() <= densities < 2**16
    ):
        raise ValueError("a mixture's densities do not fit its parameters")
    silent, power = bool(tree.get("silent")), float(tree.get("power", 1))
    if not 1 <= power <= MOST_POWER or (silent and tree["soft"]):
        raise ValueError("a mixture's pooling is of an unknown kind")
    length = expanded_length(tree["order"], dimensions, dimensions - position_columns)
    return Mixture(
        feature,
        checked(tree["weights"], "f4", classes, densities, length),
        alphas,
        live,
        checked(tree["lineage"], "f8", classes, densities, 2),
        tree["order"],
        bool(tree["soft"]),
        None if tree["gain"] is None else checked(np.array([tree["gain"]], float), "f8", 1).item(),
        silent,
        power,
    )

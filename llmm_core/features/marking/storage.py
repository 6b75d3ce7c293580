"""A sieve in the model file. `docs/formats.md` describes it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llmm_core.data.marks.marks import Marks
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.marking.sieve import NO_SIEVE, Sieve
from llmm_core.features.marking.spotter import Basis, Spotter


def sieve_tree(sieve: Sieve) -> dict[str, Any] | None:
    if not sieve:
        return None
    return {
        "shared": sieve.shared and sieve.shared.tree(),
        "ignored": sieve.ignored and _spotter_tree(sieve.ignored),
        "wanted": sieve.wanted and _spotter_tree(sieve.wanted),
    }


def sieve_from(tree: Mapping[str, Any] | None, features: Sequence[FeatureType]) -> Sieve:
    """Raises `ValueError` if it does not fit the `features`."""
    if tree is None:
        return NO_SIEVE
    return Sieve(
        tree["shared"] and Marks.from_tree(tree["shared"]),
        tree["ignored"] and _spotter_from(tree["ignored"], features),
        tree["wanted"] and _spotter_from(tree["wanted"], features),
    )


def _spotter_tree(spotter: Spotter) -> dict[str, Any]:
    bases = {str(feature): basis._asdict() for feature, basis in spotter.bases.items()}
    return vars(spotter) | {"bases": bases}


def _spotter_from(tree: Mapping[str, Any], features: Sequence[FeatureType]) -> Spotter:
    bases = {int(feature): Basis(**stored) for feature, stored in tree["bases"].items()}
    weights = tree["weights"]
    fits = weights.shape == (1 + sum(sum(basis.examples.shape) for basis in bases.values()),)
    for feature, (mean, scale, examples, reach) in bases.items():
        fits &= mean.shape == scale.shape == examples.shape[1:] == (features[feature].length,)
        fits &= reach > 0 and all(np.isfinite(each).all() for each in (mean, scale, examples))
    if not (fits and np.isfinite(weights).all()):
        raise ValueError("what it learned from marks does not fit its features")
    return Spotter(bases, weights, float(tree["threshold"]), float(tree["least_share"]))

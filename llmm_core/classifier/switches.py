"""Densities that the user has switched off. The patches that they explain count for nothing.

Taking a density out of its mixture would not do: its patches would go to the next best one, and
say much the same. They are dropped instead, for every class and every part of the model.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from llmm_core.classifier.explaining.legend import density_count, mixture_of
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.errors import InputError
from llmm_core.models.tied import Tied
from llmm_core.task.names import DensityKey

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier

C = TypeVar("C", bound="Classifier")


@dataclass(frozen=True)
class Switches:
    off: frozenset[DensityKey] = frozenset()
    #: The model's figures, which were measured with all densities on. They wait here meanwhile.
    validation: Mapping[str, Any] = field(default_factory=dict)

    def tree(self) -> dict[str, Any]:
        return {"off": sorted(map(list, self.off), key=str), "validation": self.validation}


def switched(classifier: C, key: DensityKey, on: bool) -> C:
    """Raises `InputError` if the model has no such density."""
    key, old = _checked(classifier, key), classifier.switches
    figures = old.validation if old.off else classifier.validation
    if off := old.off - {key} if on else old.off | {key}:
        return replace(classifier, switches=Switches(off, figures), validation={})
    return replace(classifier, switches=Switches(), validation=figures)


def with_stored_switches(classifier: C, tree: Mapping[str, Any] | None) -> C:
    if not tree:
        return classifier
    keys = (DensityKey(int(part), label, int(density)) for part, label, density in tree["off"])
    off = frozenset(_checked(classifier, key) for key in keys)
    return replace(classifier, switches=Switches(off, dict(tree["validation"])))


def muted(classifier: Classifier, observation: Observation) -> np.ndarray:
    """(patches,): those that a density explains which is switched off."""
    off, found = classifier.switches.off, np.zeros(len(observation.places), bool)
    for index in {key.part for key in off}:
        part = classifier.model.parts[index]
        bags, rows = observation.encoded.bags[part.feature], observation.features == part.feature
        (scores, alignment), mixture = part.patch_scores(bags), mixture_of(part)
        speaks = (scores != 0) | (not (mixture and mixture.silent))
        for key in (key for key in off if key.part == index):
            column = _column(classifier, key)
            found[rows] |= (alignment[:, column] == key.density) & speaks[:, column]
    return found


def heard(classifier: Classifier, observation: Observation) -> Observation:
    """Without the patches that are `muted`."""
    if not classifier.switches.off:
        return observation
    return observation.without(muted(classifier, observation))


def _checked(classifier: Classifier, key: DensityKey) -> DensityKey:
    """A density that all classes share belongs to none of them."""
    parts = classifier.model.parts
    if not 0 <= key.part < len(parts):
        raise InputError(f"part: the model's parts are 0 to {len(parts) - 1}, not {key.part}")
    shared = isinstance(parts[key.part], Tied)
    if key.label not in classifier.classes and not (shared and key.label is None):
        raise InputError(f"the model has no class {key.label!r}")
    count = density_count(parts[key.part], _column(classifier, key))
    if not 0 <= key.density < count:
        raise InputError(
            f"density: the densities of this part are 0 to {count - 1}, not {key.density}"
        )
    return DensityKey(int(key.part), None if shared else key.label, int(key.density))


def _column(classifier: Classifier, key: DensityKey) -> int:
    """The index of its class in the model. Shared densities are alike in all."""
    at = 0 if key.label is None else classifier.classes.index(key.label)
    return int(classifier.model_classes[at])

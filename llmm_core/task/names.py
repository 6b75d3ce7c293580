"""The names that a user gives to a model's densities."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from llmm_core.errors import InputError

LONGEST_NAME = 40


class DensityKey(NamedTuple):
    #: Among the model's parts.
    part: int
    #: The class that owns the density, or None if all classes share it.
    label: str | None
    density: int


DensityNames: TypeAlias = Mapping[DensityKey, str]


def renamed(names: DensityNames, key: DensityKey, name: str) -> DensityNames:
    """A name is one line. An empty one takes the old name away."""
    name = " ".join(name.split())
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise InputError(f"a density's name must be plain text of up to {LONGEST_NAME} letters")
    others = {other: text for other, text in names.items() if other != key}
    return others | {key: name} if name else others

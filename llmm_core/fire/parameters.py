"""The `.llmm` files of `lflmm`. The thesis's format is lost, so this one is our own.

Unlike a classifier's file it cannot score an image, as it does not know how features are made.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llmm_core.archive import read_archive, write_archive
from llmm_core.models.model import Model
from llmm_core.models.storage import model_from, model_tree

KIND = "parameter file of lflmm"
FORMAT = 1


@dataclass(frozen=True, eq=False)
class Parameters:
    model: Model
    #: The class numbers of the list that it learned from.
    classes: tuple[int, ...]
    #: By feature type. The suffixes may be unknown, and then there are none.
    dimensions: tuple[int, ...]
    suffixes: tuple[str, ...] = ()


def write_parameters(path: Path, parameters: Parameters) -> None:
    write_archive(path, KIND, FORMAT, vars(parameters) | {"model": model_tree(parameters.model)})


def read_parameters(path: Path) -> Parameters:
    return read_archive(path, KIND, FORMAT, _from_tree)


def _from_tree(tree: Mapping[str, Any]) -> Parameters:
    classes, dimensions = (tuple(map(int, tree[name])) for name in ("classes", "dimensions"))
    model = model_from(tree["model"], len(classes), [(each, 0) for each in dimensions], {})
    return Parameters(model, classes, dimensions, tuple(map(str, tree["suffixes"])))

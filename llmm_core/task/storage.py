"""The model file, for every task. `docs/formats.md` describes it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from llmm_core.archive import read_archive, write_archive
from llmm_core.data.images.scaling import PIXELS_VERSION
from llmm_core.errors import InputError
from llmm_core.task.migration import model_in_format_2
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings

FORMAT = 2
SUFFIX = ".llmm"
_KEY_BYTES = 16


def save(predictor: Predictor, path: Path) -> None:
    write_archive(path, "model", FORMAT, predictor_tree(predictor))


def load(path: Path | str) -> Predictor:
    """Open a saved model.

    Parameters:
        path: A file that `save` or `classifire train` wrote, with this or any earlier release.

    Returns:
        A `Classifier`, or an `ObjectDetector` for a model that finds objects.

    Raises:
        InputError: If the file is damaged or comes from a newer release.

    >>> train("photos").save("photos.llmm")
    >>> load("photos.llmm").classes
    ('crosses', 'rings', 'stripes')
    """
    return read_archive(Path(path), "model", FORMAT, predictor_from)


def predictor_tree(predictor: Predictor) -> dict[str, Any]:
    keys = bytes.fromhex("".join(sorted(predictor.learned)))
    return {
        "classes": predictor.classes,
        "settings": predictor.settings.model_dump(mode="json"),
        "versions": algorithm_versions(predictor.settings),
        "validation": predictor.validation,
        "learned": np.frombuffer(keys, np.uint8).reshape(-1, _KEY_BYTES),
        **predictor.tree(),
    }


def predictor_from(tree: Mapping[str, Any]) -> Predictor:
    """Of any format. A model inside a project has no number of its own, so its keys tell."""
    tree = tree if "versions" in tree else model_in_format_2(tree)
    classes, settings = tree["classes"], Settings.model_validate(tree["settings"])
    if not all(isinstance(name, str) for name in classes) or len(set(classes)) < len(classes):
        raise ValueError("its class names are not distinct texts")
    for name, version in algorithm_versions(settings).items():
        if tree["versions"][name] != version:
            raise InputError(
                f"the model needs version {tree['versions'][name]} of {name!r}, and this release "
                f"of ClassiFIRE has version {version}: install a newer release"
            )
    if (keys := tree["learned"]).shape[1:] != (_KEY_BYTES,):
        raise ValueError("the keys of its training images are cut short")
    learned = frozenset(key.tobytes().hex() for key in keys)
    predictor = settings.task.load(tree, settings)
    return replace(predictor, validation=dict(tree["validation"]), learned=learned)


def algorithm_versions(settings: Settings) -> dict[str, int]:
    """Of all that turns a file into descriptors. Any other version would give other answers."""
    versions = {"pixels": PIXELS_VERSION}
    for feature in settings.features:
        versions |= {f"points {each.kind}": each.version for each in feature.points}
        versions[f"descriptor {feature.descriptor.kind}"] = feature.descriptor.version
    return versions

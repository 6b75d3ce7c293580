"""Telling from a model's settings, which its training has filled in, what had been asked for."""

import re
from collections.abc import Iterator
from typing import Any

from llmm_core.registry import presets
from llmm_core.task.settings import Settings

#: What training fills in, where a preset leaves it empty.
_FILLED = re.compile(
    r"task\..*|image\.(white|black)\..*|.*\.descriptor\..*|training\.mirror|validation\.folds"
)
#: What training chooses, and the setting that lists the choices.
_CHOSEN = {
    "model.densities": "validation.choose_densities",
    "training.regularisation": "validation.choose_regularisation",
    "training.focus": "validation.choose_focus",
}


def as_asked(trained: Settings) -> Settings:
    """The preset whose training can end with these settings or, if none can, they themselves."""
    for each in presets().values():
        asked = each.settings()
        if _can_become(dict(_leaves(asked.model_dump())), dict(_leaves(trained.model_dump()))):
            return asked
    return trained


def _can_become(asked: dict[str, Any], trained: dict[str, Any]) -> bool:
    free = {
        key for key, value in asked.items() if value in (None, "", ()) and _FILLED.fullmatch(key)
    }
    for key, choices in _CHOSEN.items():
        if trained[key] in asked[choices]:
            free |= {key, choices}
    if trained["training.start"] == "signs" and asked["validation.choose_signs"]:
        free.add("training.start")
    if asked["training.start"] != "gmd":
        # It has no effect, and its default was once another.
        free.add("training.start_scale")
    return all(asked.get(key) == trained.get(key) for key in (asked | trained).keys() - free)


def _leaves(tree: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(tree, tuple) and tree and isinstance(tree[0], dict):
        tree = dict(enumerate(tree))
    if isinstance(tree, dict):
        for name, branch in tree.items():
            yield from _leaves(branch, f"{key}.{name}" if key else name)
    else:
        yield key, tree

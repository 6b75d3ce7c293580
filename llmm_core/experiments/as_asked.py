"""Telling from a model's settings, which its training has filled in, what had been asked for."""

import re
from typing import Any

from llmm_core.classifier.overrides import CHOSEN, flattened
from llmm_core.registry import presets
from llmm_core.task.settings import Settings

#: What training fills in, where a preset leaves it empty.
_FILLED = re.compile(
    r"task\..*|image\.(white|black)\..*|.*\.descriptor\..*|training\.mirror|validation\.folds"
)


def as_asked(trained: Settings) -> Settings:
    """The preset whose training can end with these settings or, if none can, they themselves."""
    for each in presets().values():
        asked = each.settings()
        if _can_become(flattened(asked), flattened(trained)):
            return asked
    return trained


def _can_become(asked: dict[str, Any], trained: dict[str, Any]) -> bool:
    free = {
        key for key, value in asked.items() if value in (None, "", []) and _FILLED.fullmatch(key)
    }
    for key, name in CHOSEN.items():
        if trained[key] in asked[choices := f"validation.{name}"]:
            free |= {key, choices}
    if trained["training.start"] == "signs" and asked["validation.choose_signs"]:
        free.add("training.start")
    if asked["training.start"] != "gmd":
        # It has no effect, and its default was once another.
        free.add("training.start_scale")
    return all(asked.get(key) == trained.get(key) for key in (asked | trained).keys() - free)

"""Bringing the trees of released formats up to date. The fixtures of the tests hold them to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

#: The algorithms of the last release that wrote format 1. All others were at version 1.
_FORMAT_1_VERSIONS = {"dense-sift": 4, "colour-moments": 4}
#: How it read images. Only a trained model is bound to this, and not the settings of a project.
_FORMAT_1_READING = {"legacy": True, "profiles": False, "black": {"integer": 0, "real": 0}}


def settings_in_format_2(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 had a flag and a group `detection` in the place of the task."""
    settings = dict(settings)
    if "task" not in settings:
        detection = dict(settings.pop("detection", {}))
        finds_objects = detection.pop("enabled", False)
        settings["task"] = {"kind": "detection", **detection} if finds_objects else "classifier"
    return settings


def model_in_format_2(model: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 did not record its algorithms, its training images or its validation figures."""
    from llmm_core.measures.summary import measure

    settings, versions = settings_in_format_2(model["settings"]), {"pixels": 1}
    settings["image"] = {**settings["image"], **_FORMAT_1_READING}
    for feature in settings["features"]:
        descriptor = feature["descriptor"]["kind"]
        versions |= {f"points {points['kind']}": 1 for points in feature["points"]}
        versions[f"descriptor {descriptor}"] = _FORMAT_1_VERSIONS.get(descriptor, 1)
    validation = {}
    if held_out := model["held_out"]:
        validation = measure(held_out[0], held_out[1], model["classes"], model["task"]).as_json()
    return {
        **model,
        "labelling": model["task"],
        "settings": settings,
        "versions": versions,
        "validation": validation,
        "learned": np.zeros((0, 16), np.uint8),
    }

"""Changes to settings that would have no effect, given the other settings."""

from collections.abc import Iterable
from typing import Any

from llmm_core.classifier.overrides import full_keys, task_with
from llmm_core.task.settings import Settings

#: These belong to training, but every kind of model feels them, in its PCA or calibration.
_ALWAYS = ("training.mirror", "training.balance")
#: Each of these applies only while the other is on.
_NEEDS = {"training.falsify_share": "falsify_every", "model.fisher_ridge": "fisher_densities"}


def without_effect(settings: Settings, keys: Iterable[str]) -> dict[str, str]:
    """Those of the `keys`, which led to `settings`, that do not apply. Each with the reason."""
    idle = {}
    for key in keys:
        reasons = [_unmet(settings, full) for full in full_keys(settings, key)]
        if not reasons and (kind := task_with(key)):
            reasons = [f"task is {kind}"]
        if reasons and all(reasons):
            idle[key] = f"{key}: has no effect unless {reasons[0]}"
    return idle


def _unmet(settings: Settings, key: str) -> str | None:
    if settings.task.ignores(key):
        return f"the task is not {settings.task.kind}"
    if key in _ALWAYS:
        return None
    owner: Any = settings
    prefix = ""
    for word in key.split("."):
        if not word.isdecimal() and (unmet := owner.unmet(word, settings)):
            other, allowed = unmet
            values = " or ".join(str(value).lower() for value in allowed)
            return f"{other if '.' in other else prefix + other} is {values}"
        if prefix + word in _NEEDS and not getattr(owner, _NEEDS[key]):
            return f"{prefix}{_NEEDS[key]} is set"
        owner = owner[int(word)] if word.isdecimal() else getattr(owner, word)
        prefix += f"{word}."
    return None

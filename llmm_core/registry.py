"""The tasks that there are, and their presets. A new task is one more entry in `TASKS`."""

from collections.abc import Mapping
from typing import Any

from llmm_core.anomaly.task import AnomalyDetection
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.task import Classification
from llmm_core.detection.task import ObjectDetection
from llmm_core.errors import InputError
from llmm_core.task.contract import Preset, Task
from llmm_core.task.settings import Settings

TASKS: list[type[Task]] = [Classification, ObjectDetection, AnomalyDetection]
DEFAULT_PRESET = "accurate"


def presets() -> dict[str, Preset]:
    """Those of all tasks, by name."""
    return {name: each for task in TASKS for name, each in task.presets().items()}


def preset(name: str = DEFAULT_PRESET) -> Settings:
    """Named settings that are meant for any data.

    Parameters:
        name: One of the names that `classifire settings --list` prints.

    Raises:
        InputError: If there is no preset of that name.

    >>> preset("thesis-baseline").model.densities
    4
    """
    known = presets()
    if name not in known:
        raise InputError(f"preset: there is no {name!r}; choose from {', '.join(known)}")
    return known[name].settings()


def chosen_settings(settings: Settings | str, changes: Mapping[str, Any] | None) -> Settings:
    """What the arguments `settings` and `changes` of `train`, `suggest` and `suspects` ask for."""
    if not isinstance(settings, Settings | str):
        raise InputError("settings: give a preset's name or Settings; labels go in labels=")
    return changed(preset(settings) if isinstance(settings, str) else settings, changes or {})

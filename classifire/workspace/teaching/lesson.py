"""A lesson is data: its images, and steps that each set up the view and say what to notice."""

import re
import shutil
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.curve import Curve
from classifire.workspace.tasks.request import Tab
from llmm_core.features.backbones import Backbone
from llmm_core.task.names import DensityKey
from llmm_core.task.settings import Settings
from llmm_core.wording import percent

LONGEST_TITLE, LONGEST_TEXT = 80, 600
_FIGURE = re.compile(r"\{(train|validation|test|step) at ([\w ]+)\}")


class LessonStep(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    text: str = Field(max_length=LONGEST_TEXT)
    #: Which of the lesson's data it shows.
    data: str
    settings: Settings
    extract: bool = False
    train: bool = False
    #: A step of the training, by its number or as one of `moments`.
    replay: NonNegativeInt | str | None = None
    tab: Tab = Tab.IMAGE
    #: A mode, or the title of a task's tool.
    mode: str | None = None
    compare: bool = False
    #: The name of its file, or the digest of its content.
    image: str | None = None
    #: The class, and the part of the model, that are explained.
    label: str | None = None
    part: NonNegativeInt | None = None
    #: The chosen one: its feature type, and its row in that.
    patch: tuple[NonNegativeInt, NonNegativeInt] | None = None
    erased: tuple[NonNegativeInt, ...] = ()
    density_names: tuple[tuple[DensityKey, str], ...] = ()
    #: The state of the views' own controls, by their cues.
    controls: dict[str, str | bool] = {}
    #: What a presentation keeps in view: cues, and the keys of settings.
    keep: tuple[str, ...] = ()


class UnpackedImages:
    """The folder of a lesson's images. It is deleted with this object, or when the program ends."""

    def __init__(self, folder: Path) -> None:
        self._deletion = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)

    def keep(self) -> None:
        self._deletion.detach()


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    steps: tuple[LessonStep, ...] = ()
    data: Mapping[str, Catalogue] = field(default_factory=dict)
    #: A recorded one has a file.
    path: Path | None = None
    images: UnpackedImages | None = None

    @property
    def backbones(self) -> set[Backbone]:
        """The pretrained networks that its settings call for."""
        return {backbone for step in self.steps for backbone in step.settings.backbones}


def moments(curve: Curve) -> dict[str, int]:
    """The steps that have a name: the first of each event, and "GMD", "best" and "end"."""
    if not len(curve):
        return {}
    found = {event: number for number, event in reversed(curve.events)}
    found["end"] = int(curve["step"][-1])
    if start := found.get("LLMM", 0):
        found["GMD"] = start - 1
    steps, errors = curve.measured("validation")
    if (trained := steps >= start).any():
        found["best"] = int(steps[trained][errors[trained].argmin()])
    return found


def filled_in(text: str, curve: Curve | None) -> str:
    """With the run's own figure for each "{test at GMD}": another processor may get another."""

    def figure(wanted: re.Match[str]) -> str:
        if curve is None:
            return "…"
        column, number = wanted[1], moments(curve).get(wanted[2])
        steps, values = curve.measured(column)
        if number is None or not len(steps):
            return wanted[0]
        return (
            f"{number:,}" if column == "step" else percent(values[np.abs(steps - number).argmin()])
        )

    return _FIGURE.sub(figure, text)

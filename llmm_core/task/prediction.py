"""What any predictor says of one image, and the table that such answers fill."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

import numpy as np

from llmm_core.data.images.source import Source
from llmm_core.data.names import spreadsheet_text
from llmm_core.task.layers import Layer, Tint

#: The cells of a table's row. The first names the file.
Row: TypeAlias = list[str]

UNREADABLE = "unreadable: "
_LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True)
class Prediction:
    """An unreadable image has no labels and no scores."""

    #: The best class, or the tags or objects that are there.
    labels: tuple[str, ...]
    #: The first that applies of "unreadable: reason", "unfamiliar", "unsure" and "ok".
    status: str
    probabilities: dict[str, float] = field(default_factory=dict)
    #: By class: log probabilities but for a constant or, for tags and objects, log odds.
    scores: dict[str, float] = field(default_factory=dict, repr=False)
    confidence: float = 0.0
    #: How unlike the training images it is. Above 1 it is unfamiliar.
    novelty: float = 0.0
    #: Whether the predictor recognises one of its own training images.
    learned: bool = False
    layers: Sequence[Layer] = field(default=(), repr=False, compare=False)
    file: Source | None = None
    #: From `illustrate`, for a model of patches: why, in a sentence, and the densities' regions.
    reason: str = field(default="", repr=False, compare=False, kw_only=True)
    regions: Tint | None = field(default=None, repr=False, compare=False, kw_only=True)

    @property
    def label(self) -> str:
        return ";".join(self.labels)

    @property
    def readable(self) -> bool:
        return not self.status.startswith(UNREADABLE)

    @property
    def problem(self) -> str:
        """Why the image cannot be read, if it cannot."""
        return "" if self.readable else self.status.removeprefix(UNREADABLE)


@dataclass(frozen=True)
class PredictionTable:
    """`file,label,status,p_<class>…`, with a row for every file. A task may have another."""

    classes: Sequence[str]
    #: Whether an image may have several rows, so that a whole row does not prove it done.
    several_rows: ClassVar[bool] = False

    @property
    def header(self) -> Row:
        return ["file", "label", "status", *(f"p_{name}" for name in self.classes)]

    def rows(self, prediction: Prediction) -> list[Row]:
        texts = map(spreadsheet_text, (str(prediction.file), prediction.label, prediction.status))
        chances = prediction.probabilities
        return [[*texts, *(f"{chances[name]:.8g}" if chances else "" for name in self.classes)]]

    def scores(self, rows: Sequence[Row]) -> np.ndarray | None:
        """On a log scale, from one image's rows. None if they say that it was unreadable.

        Raises `ValueError` for rows that it cannot have written.
        """
        _, _, status, *probabilities = rows[0]
        if status.startswith(UNREADABLE):
            return None
        if status not in ("ok", "unsure", "unfamiliar"):
            raise ValueError(status)
        return np.log([max(float(cell), _LEAST_PROBABILITY) for cell in probabilities])

"""A predictor's answers on labelled images, in the forms that every interface shows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from llmm_core.data.dataset import Dataset
from llmm_core.task.layers import Layer
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.task.predictor import Predictor


class Table(NamedTuple):
    title: str
    #: The first row names the columns, and the first column names the rows.
    rows: Sequence[Sequence[str]]


class Confusion(NamedTuple):
    names: Sequence[str]
    #: (truth, answer)
    counts: np.ndarray


class Line(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray
    #: For each point, the share of the data behind it, drawn as a disc.
    weights: np.ndarray | None = None
    #: For a legend that has no room for all of `name`.
    short_name: str = ""
    #: x and y of one point that is marked, which the chart's note explains.
    dot: tuple[float, float] | None = None


class Chart(NamedTuple):
    """x runs from 0 to 1, and y from 0 to `top`."""

    title: str
    axes: tuple[str, str]
    lines: Sequence[Line]
    note: str = ""
    diagonal: bool = False
    top: float = 1
    #: Whether x is the share of answers that are not unsure, which a threshold moves.
    by_threshold: bool = False


class Highlight(NamedTuple):
    title: str
    figure: str
    note: str = ""


class ImageAnswer(NamedTuple):
    """What was said of a whole image."""

    labels: tuple[str, ...]
    confidence: float


class Mistake(NamedTuple):
    row: int
    caption: str
    #: The class whose evidence tells most about it, if one does.
    label: str | None = None
    #: The truth, where that can be drawn.
    layers: Sequence[Layer] = ()


@dataclass(frozen=True, eq=False)
class Evaluation(ABC):
    """A task's kind adds its answers as fields, and says what they amount to.

    A project keeps it as its `tree`, under the name of its class. So that class must have been
    imported by the time that the task has loaded a model.
    """

    kinds: ClassVar[dict[str, type[Evaluation]]] = {}

    #: The added fields that have one entry an image, as an array or a sequence.
    per_image: ClassVar[tuple[str, ...]]

    #: The images that count, and the files that could not be used.
    data: Dataset = field(repr=False)
    _: KW_ONLY
    #: For each image, the fold model that judged it, if fold models did.
    judges: Sequence[Predictor] = field(default=(), repr=False)
    #: For each image, whether the predictor had learned from it or from a copy of it.
    seen: Sequence[bool] = field(default=(), repr=False)
    #: The evaluation of all the given images, if some that had been seen are left out of this.
    as_given: Self | None = field(default=None, repr=False)

    def __init_subclass__(cls) -> None:
        cls.kinds[cls.__name__] = cls

    @property
    @abstractmethod
    def result(self) -> str:
        """The main figures in a sentence."""

    @property
    @abstractmethod
    def metrics(self) -> dict[str, float]:
        """The numbers for a row of a sweep, in the order of its columns."""

    @property
    def brief(self) -> str:
        """The main figure in a few words, for a list of runs."""
        return self.result

    @property
    def notes(self) -> Sequence[str]:
        """Further figures in sentences, and what the figures do not prove."""
        return ()

    @property
    def tiles(self) -> dict[str, str]:
        """Single figures by their titles."""
        return {}

    @property
    def highlights(self) -> list[Highlight]:
        """The few figures to go by, the most telling first."""
        return [Highlight(*tile) for tile in self.tiles.items()][:4]

    @property
    def answers(self) -> Sequence[ImageAnswer]:
        """For each image, if the task's answers are labels that are either right or wrong."""
        return ()

    @property
    def confusion(self) -> Confusion | None:
        return None

    def tables(self) -> list[Table]:
        return []

    def charts(self, unsure_below: float) -> list[Chart]:
        return []

    def mistakes(self) -> list[Mistake]:
        """The worst first."""
        return []

    def details(self) -> dict[str, Any]:
        """All figures, for `as_json`."""
        return dict(self.metrics)

    @property
    def headline(self) -> str:
        return f"{self.result} {self.remark}".strip()

    @property
    def remark(self) -> str:
        """How many images the headline leaves out, and the figure with them."""
        if not self.as_given:
            return ""
        left_out = counted(len(self.as_given.data) - len(self.data), "image")
        return (
            f"That leaves out {left_out} that the model had seen in training, or of which it had "
            f"seen a copy. With those included: {self.as_given.brief}."
        )

    @property
    def warnings(self) -> list[str]:
        if not any(self.seen):
            return []
        return [
            f"The model learned from all {len(self.data):,} of these images or from copies of "
            "them, so the figures say nothing about new images."
        ]

    def as_json(self) -> dict[str, Any]:
        tree = self.details() | {"headline": self.headline}
        if self.as_given:
            tree["left_out"] = len(self.as_given.data) - len(self.data)
            tree["as_given"] = self.as_given.as_json()
        return tree

    def tree(self) -> dict[str, Any]:
        """The added fields, as JSON values and arrays."""
        common = {each.name for each in fields(Evaluation)}
        return {own.name: getattr(self, own.name) for own in fields(self) if own.name not in common}

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any], data: Dataset, predictor: Predictor) -> Self:
        """From `tree`. Any exception is reported as damage to the file."""
        return cls(data, **tree)

    def judge(self, row: int, otherwise: Predictor | None) -> Predictor | None:
        """The model that judged an image."""
        return self.judges[row] if self.judges else otherwise

    def subset(self, rows: Sequence[int]) -> Self:
        taken = {name: _taken(getattr(self, name), rows) for name in self._by_image()}
        return replace(self, data=self.data.subset(rows), as_given=None, **taken)

    def without_seen(self, also: Sequence[bool] = ()) -> Self:
        """Less the images that are `seen`, or that `also` marks. If all are, none is left out."""
        seen = np.zeros(len(self.data), bool)
        for marks in filter(len, (self.seen, also)):
            seen |= marks
        if not seen.any():
            return self
        whole = replace(self, seen=seen.tolist())
        if seen.all():
            return whole
        return replace(whole.subset(np.flatnonzero(~seen).tolist()), as_given=whole)

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """The images of all `parts`, such as the folds of a cross-validation."""
        joined = {name: _joined([getattr(p, name) for p in parts]) for name in cls._by_image()}
        data = Dataset.joined(*(part.data for part in parts))
        return replace(parts[0], data=data, as_given=None, **joined)

    @classmethod
    def _by_image(cls) -> tuple[str, ...]:
        return *cls.per_image, "judges", "seen"


def _taken(values: Any, rows: Sequence[int]) -> Any:
    if isinstance(values, np.ndarray):
        return values[list(rows)]
    return [values[row] for row in rows] if values else ()


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return [value for part in parts for value in part]

"""What a batch needs of a model: for each image a verdict, and its rows of the table."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from llmm_core.classifier.verdict import Verdict

#: The cells of a table's row. The first names the file.
Row: TypeAlias = list[str]


class Prediction(NamedTuple):
    verdict: Verdict
    rows: list[Row]


class Predictor(Protocol):
    """A model, and the kind of table that it fills."""

    @property
    def classes(self) -> Sequence[str]: ...

    @property
    def header(self) -> Row: ...

    @property
    def several_rows(self) -> bool:
        """Whether an image may have several, so that a whole row does not prove it done."""

    def predict_files(self, files: Iterable[Path]) -> Iterator[Prediction]:
        """One for each file, readable or not, in order."""

    def scores(self, rows: Sequence[Row]) -> np.ndarray | None:
        """On a log scale, from one image's rows. None if they say that it was unreadable.

        Raises `ValueError` for rows that it cannot have written.
        """

"""The errors and the criterion of a training, step by step."""

from dataclasses import dataclass, field

import numpy as np

COLUMNS = ("step", "criterion", "train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Curve:
    #: (points, `COLUMNS`), with NaN for an error that was not measured.
    table: np.ndarray = field(default_factory=lambda: np.zeros((0, len(COLUMNS))))
    #: The steps that are worth a mark, such as splits.
    events: tuple[tuple[int, str], ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> np.ndarray:
        return self.table[:, COLUMNS.index(column)]

    def measured(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The steps at which a column has a value, and those values."""
        known = np.isfinite(self[column])
        return self["step"][known], self[column][known]

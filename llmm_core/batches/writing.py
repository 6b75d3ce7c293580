"""The table of verdicts, and writing any table so that it can be continued."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.predictors import Prediction, Row
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.names import spreadsheet_text
from llmm_core.errors import InputError

_UNREADABLE = "unreadable: "
_LEAST_PROBABILITY = 1e-30


def header(classes: Sequence[str]) -> Row:
    return ["file", "label", "status", *(f"p_{name}" for name in classes)]


def table_row(verdict: Verdict, classes: Sequence[str]) -> Row:
    texts = map(spreadsheet_text, (str(verdict.file), verdict.label, verdict.status))
    chances = verdict.probabilities
    return [*texts, *(f"{chances[name]:.8g}" if chances else "" for name in classes)]


@dataclass(frozen=True)
class LabelPredictor:
    """Fills the table `file,label,status,p_<class>…`, with a row for every file."""

    classifier: Classifier
    several_rows = False

    @property
    def classes(self) -> Sequence[str]:
        return self.classifier.classes

    @property
    def header(self) -> Row:
        return header(self.classes)

    def predict_files(self, files: Iterable[Path]) -> Iterator[Prediction]:
        for verdict in self.classifier.predict_files(files):
            yield Prediction(verdict, [table_row(verdict, self.classes)])

    def scores(self, rows: Sequence[Row]) -> np.ndarray | None:
        _, _, status, *probabilities = rows[0]
        if status.startswith(_UNREADABLE):
            return None
        if status not in ("ok", "unsure", "unfamiliar"):
            raise ValueError(status)
        return np.log([max(float(cell), _LEAST_PROBABILITY) for cell in probabilities])


def as_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def as_bytes(rows: Iterable[Row]) -> bytes:
    return as_csv(rows).encode(errors="backslashreplace")


class RowWriter:
    """Writes verdicts that were made earlier as the table of `predict`."""

    def __init__(self, stream: TextIO, classes: Sequence[str]) -> None:
        self._classes, self._csv = classes, csv.writer(stream)
        self._csv.writerow(header(classes))

    def write(self, verdict: Verdict) -> None:
        self._csv.writerow(table_row(verdict, self._classes))


@contextmanager
def open_table(table: Path | TextIO, headings: Row, keep: int = 0) -> Iterator[TextIO]:
    """`table`, to be written after its first `keep` bytes or, with none, after new `headings`."""
    start = "" if keep else as_csv([headings])
    if not isinstance(table, Path):
        table.write(start)
        yield table
        return
    try:
        if keep:
            os.truncate(table, keep)
        with table.open(
            "a" if keep else "w", encoding="utf-8", errors="backslashreplace", newline=""
        ) as stream:
            stream.write(start)
            yield stream
    except OSError as error:
        raise InputError(f"{table}: cannot be written: {error.strerror or error}") from error

"""The table of a batch, `file,label,status,p_<class>…`, and finding where it was stopped."""

import csv
import io
import os
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
import xxhash

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.names import cell_text, spreadsheet_text
from llmm_core.errors import InputError

#: This many of the first rows, and of the last, are classified again to recognise the model.
_ROWS_CHECKED = 4
_STATUSES = ("ok", "unsure", "unfamiliar", "unreadable: ")


def header(classes: Sequence[str]) -> list[str]:
    return ["file", "label", "status", *(f"p_{name}" for name in classes)]


def table_row(verdict: Verdict, classes: Sequence[str]) -> list[str]:
    texts = map(spreadsheet_text, (str(verdict.file), verdict.label, verdict.status))
    chances = verdict.probabilities
    return [*texts, *(f"{chances[c]:.8g}" if chances else "" for c in classes)]


class RowWriter:
    """Every row leaves the program at once, so that a kill can tear only the last."""

    def __init__(self, stream: TextIO, classes: Sequence[str], *, with_header: bool = True) -> None:
        self._stream, self._classes, self._csv = stream, classes, csv.writer(stream)
        if with_header:
            self._csv.writerow(header(classes))

    def write(self, verdict: Verdict) -> None:
        self._csv.writerow(table_row(verdict, self._classes))
        self._stream.flush()


@contextmanager
def open_table(path: Path, keep: int = 0) -> Iterator[TextIO]:
    """`path`, to be written from byte `keep` on."""
    try:
        if keep:
            os.truncate(path, keep)
        with path.open(
            "a" if keep else "w", encoding="utf-8", errors="backslashreplace", newline=""
        ) as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


@dataclass(frozen=True)
class Finished:
    """The whole rows of a table: their bytes with the header's, and 8 bytes for each file."""

    length: int = 0
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    def __contains__(self, file: Path) -> bool:
        if not len(self.keys):
            return False
        key = np.uint64(_key(str(file)))
        return bool(self.keys[self.keys.searchsorted(key) % len(self.keys)] == key)


def _key(file: str) -> int:
    place = os.path.normcase(os.path.abspath(file))  # noqa: PTH100
    return xxhash.xxh3_64_intdigest(place.encode(errors="backslashreplace"))


def finished_rows(path: Path, classifier: Classifier) -> Finished:
    """What need not be done again. Raises `InputError` unless `classifier` wrote the table."""
    columns = header(classifier.classes)
    keys, length = array("Q"), 0
    first: list[list[str]] = []
    last: deque[list[str]] = deque(maxlen=_ROWS_CHECKED)
    try:
        with path.open("rb") as file:
            if _is_torn_header(file, columns):
                return Finished()
            for cells, line, end in _whole_rows(file):
                if not length and cells != columns:
                    break
                if length and "".join(cells).strip():
                    if len(cells) != len(columns) or not cells[2].startswith(_STATUSES):
                        raise InputError(f"{path}, line {line}: is not a row that predict wrote")
                    keys.append(_key(cell_text(cells[0])))
                    if cells[-1]:
                        (first if len(first) < _ROWS_CHECKED else last).append(cells)
                length = end
    except FileNotFoundError:
        return Finished()
    except (OSError, csv.Error, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "it is no longer the table that predict wrote")
        raise InputError(f"{path}: cannot be resumed: {cause}") from error
    if not length:
        raise InputError(
            f"{path}: cannot be resumed: another model wrote it, or it was saved in another form; "
            "its first line should be "
            f"{','.join(columns[:5])}{',…' if len(columns) > 5 else ''}"
        )
    _check_author(path, [*first, *last], classifier)
    return Finished(length, np.sort(np.frombuffer(keys, np.uint64)))


def _is_torn_header(file: BinaryIO, columns: list[str]) -> bool:
    text = io.StringIO()
    csv.writer(text).writerow(columns)
    whole = text.getvalue().encode(errors="backslashreplace")
    found = file.read(len(whole))
    file.seek(0)
    return found != whole and whole.startswith(found)


def _whole_rows(file: BinaryIO) -> Iterator[tuple[list[str], int, int]]:
    """Each row with its line and the byte after it, but for a last one that was cut short."""
    end, exhausted = 0, False

    def lines() -> Iterator[str]:
        nonlocal end, exhausted
        for line in file:
            if line.endswith(b"\n"):
                end += len(line)
                yield line.decode("utf-8-sig")
        exhausted = True

    reader = csv.reader(lines())
    for cells in reader:
        # Only a row that ends inside quotes makes the reader look past the last line.
        if not exhausted:
            yield cells, reader.line_num, end


def _check_author(path: Path, rows: list[list[str]], classifier: Classifier) -> None:
    """Two models of the same classes have the same columns, but not the same probabilities."""
    verdicts = classifier.predict_files(Path(cell_text(row[0])) for row in rows)
    compared = False
    for row, verdict in zip(rows, verdicts, strict=True):
        if not verdict.readable:
            continue
        try:
            written = [float(cell) for cell in row[3:]]
        except ValueError:
            raise InputError(
                f"{path}: cannot be resumed: the probabilities of {row[0]} are not plain numbers"
            ) from None
        if not np.allclose(written, list(verdict.probabilities.values()), rtol=1e-3, atol=1e-30):
            raise InputError(
                f"{path}: cannot be resumed: another model wrote it, or {row[0]} has changed"
            )
        compared = True
    if rows and not compared:
        raise InputError(
            f"{path}: cannot be resumed: its files, such as {rows[0][0]}, cannot be read from here"
        )

"""Reading the table of an earlier batch: what is done, what is not, and whose table it is."""

import codecs
import csv
import os
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import xxhash

from llmm_core.batches.timed_table import TimedTable
from llmm_core.batches.writing import as_bytes
from llmm_core.data.frames import VideoFrame, with_pixels
from llmm_core.data.images.finding import is_video
from llmm_core.data.images.source import Source
from llmm_core.data.names import cell_text
from llmm_core.errors import InputError
from llmm_core.task.prediction import PredictionTable, Row
from llmm_core.task.predictor import Predictor

#: This many of the first images, and of the last, are predicted again to recognise the model.
_IMAGES_CHECKED = 8
#: How far rounding may move an image's scores, as a share of their size: usually, and at most.
#: Between releases it was 0.003 and 0.017. Another seed usually moves them by 0.04 or more.
_USUAL_DRIFT, _MOST_DRIFT = 0.015, 0.06


class FileRows(NamedTuple):
    """Consecutive rows of a table that name one file."""

    file: Path
    rows: list[Row]
    #: The last line, and the byte after it.
    line: int
    end: int


class _Picture(NamedTuple):
    source: Source
    scores: np.ndarray


@dataclass(frozen=True)
class Earlier:
    """What a table holds already, in 8 bytes for each file that is done."""

    #: The bytes of the header and the whole rows.
    length: int = 0
    #: Sorted, of all files that have rows.
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    #: The keys of files that were unreadable, or whose rows may have been cut short.
    unfinished: frozenset[int] = frozenset()
    #: The keys of files whose rows are to be dropped, so that they count as new.
    stale: frozenset[int] = frozenset()

    def __contains__(self, file: Path) -> bool:
        if not len(self.keys):
            return False
        key = np.uint64(file_key(file))
        return bool(self.keys[self.keys.searchsorted(key) % len(self.keys)] == key)


def file_key(file: Path) -> int:
    place = os.path.normcase(os.path.abspath(file))  # noqa: PTH100
    return xxhash.xxh3_64_intdigest(place.encode(errors="backslashreplace"))


def read_earlier(
    path: Path,
    predictor: Predictor,
    table: PredictionTable,
    is_unchanged: Callable[[Path], bool] = lambda _: True,
) -> Earlier:
    """Raises `InputError` unless `predictor` wrote it as that `table`, by the unchanged files."""
    keys, unfinished, several = array("Q"), set(), False
    first: list[_Picture] = []
    last: deque[_Picture] = deque(maxlen=_IMAGES_CHECKED)
    try:
        with path.open("rb") as file:
            if _is_torn_header(file, table.header):
                return Earlier()
            read = entries(file)
            length = _header_length(path, next(read, None), table.header)
            for entry in read:
                keys.append(file_key(entry.file))
                pictures = _pictures(path, entry, table)
                if pictures is None:
                    unfinished.add(keys[-1])
                elif is_unchanged(entry.file):
                    for picture in pictures:
                        (first if len(first) < _IMAGES_CHECKED else last).append(picture)
                length, several = entry.end, table.several_rows or is_video(entry.file)
    except FileNotFoundError:
        return Earlier()
    except (OSError, csv.Error, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "it is no longer the table that was written")
        raise InputError(f"{path}: cannot be resumed: {cause}") from error
    if several:
        unfinished.update(keys[-1:])
    _check_author(path, [*first, *last], predictor, table)
    return Earlier(length, np.sort(np.frombuffer(keys, np.uint64)), frozenset(unfinished))


def entries(file: BinaryIO) -> Iterator[FileRows]:
    """The header as an entry of its own, and then each file's whole rows."""
    rows = (row for row in _whole_rows(file) if "".join(row[0]).strip())
    if header := next(rows, None):
        yield FileRows(Path(), [header[0]], *header[1:])
    for name, run in groupby(rows, lambda row: row[0][0]):
        cells, lines, ends = zip(*run, strict=True)
        yield FileRows(Path(cell_text(name)), list(cells), lines[-1], ends[-1])


def _whole_rows(file: BinaryIO) -> Iterator[tuple[Row, int, int]]:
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


def _is_torn_header(file: BinaryIO, header: Row) -> bool:
    whole = as_bytes([header])
    found = file.read(len(whole) + len(codecs.BOM_UTF8))
    file.seek(0)
    return any(
        len(found) < len(h) and h.startswith(found) for h in (whole, codecs.BOM_UTF8 + whole)
    )


def _header_length(path: Path, first: FileRows | None, header: Row) -> int:
    if first is None or first.rows != [header]:
        raise InputError(
            f"{path}: cannot be resumed: another model wrote it, or it was saved in another form; "
            f"its first line should be {','.join(header[:5])}{',…' if len(header) > 5 else ''}"
        )
    return first.end


def _pictures(path: Path, entry: FileRows, table: PredictionTable) -> list[_Picture] | None:
    """Of an image, or of each frame of a video. None if any was unreadable."""
    timed = isinstance(table, TimedTable)
    with suppress(ValueError):
        if {len(row) for row in entry.rows} == {len(table.header)}:
            pictures = []
            for time, rows in groupby(entry.rows, lambda row: row[-1] if timed else ""):
                if (scores := table.scores(list(rows))) is None:
                    return None
                source = VideoFrame.of(entry.file, float(time)) if time else entry.file
                pictures.append(_Picture(source, scores))
            return pictures
    raise InputError(f"{path}, line {entry.line}: is not a row that this command wrote")


def _check_author(
    path: Path, checked: list[_Picture], predictor: Predictor, table: PredictionTable
) -> None:
    """Two models of the same classes have the same columns, but not the same scores."""
    drifts = {}
    predictions = predictor.predict_files(with_pixels(each.source for each in checked))
    for (source, written), prediction in zip(checked, predictions, strict=True):
        if prediction.readable and (now := table.scores(table.rows(prediction))) is not None:
            drifts[source] = _drift(written, now)
    if not checked:
        return
    if not drifts:
        raise InputError(
            f"{path}: cannot be resumed: its files, such as {checked[0].source}, "
            "cannot be read from here"
        )
    worst = max(drifts, key=drifts.__getitem__)
    if not (np.median([*drifts.values()]) <= _USUAL_DRIFT and drifts[worst] <= _MOST_DRIFT):
        raise InputError(
            f"{path}: cannot be resumed: another model wrote it, or {worst} has changed"
        )


def _drift(written: np.ndarray, now: np.ndarray) -> float:
    """max |written − now| / (1 + max |now|). On a log scale, even sure verdicts differ."""
    return float(np.abs(written - now).max() / (1 + np.abs(now).max()))

"""Writing the table of a batch, so that it can be continued."""

import codecs
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from llmm_core.atomic import replacing
from llmm_core.data.names import csv_text
from llmm_core.errors import InputError
from llmm_core.task.prediction import Row


def as_bytes(rows: Iterable[Row]) -> bytes:
    return csv_text(rows).encode(errors="backslashreplace")


@contextmanager
def open_table(table: Path | TextIO, headings: Row, keep: int = 0) -> Iterator[TextIO]:
    """`table`, to be written after its first `keep` bytes or, with none, after new `headings`."""
    start = "" if keep else csv_text([headings])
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
        _mark_for_excel(table)
    except OSError as error:
        raise InputError(f"{table}: cannot be written: {error.strerror or error}") from error


def _mark_for_excel(table: Path) -> None:
    """Put a byte-order mark in front if the finished table needs one: see `spreadsheet_bytes`."""
    if not table.is_file():
        return
    with table.open("rb") as file:
        if file.peek(3).startswith(codecs.BOM_UTF8) or all(line.isascii() for line in file):
            return
    with replacing(table) as draft, table.open("rb") as file:
        draft.write(codecs.BOM_UTF8)
        shutil.copyfileobj(file, draft)

"""A CSV as spreadsheets save it, brought to named columns and numbered rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from llmm_core.data.images.finding import IMAGE_SUFFIXES
from llmm_core.errors import InputError

#: The line on which a row starts, and its cells.
Row: TypeAlias = tuple[int, list[str]]

#: The headings that each known column may have, the best first.
HEADINGS = {
    "file": (
        *("file", "filepath", "imagepath", "path", "filename", "imagefile", "imagename"),
        *("image", "img", "photo", "files", "images", "imageid"),
    ),
    "label": ("label", "class", "classname", "category", "labels", "labelname"),
    "group": ("group", "groupid"),
    "split": ("split", "set", "subset"),
    "difficult": ("difficult",),
    "x": ("x", "bboxx", "left", "xmin"),
    "y": ("y", "bboxy", "top", "ymin"),
    "width": ("bboxwidth", "width", "w"),
    "height": ("bboxheight", "height", "h"),
    "xmin": ("xmin", "x1", "left"),
    "ymin": ("ymin", "y1", "top"),
    "xmax": ("xmax", "x2", "right"),
    "ymax": ("ymax", "y2", "bottom"),
}
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_INVISIBLE = "\0\x1a\u200b\u200e\u200f\ufeff"


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    #: Where each known column is.
    columns: dict[str, int]
    #: None is empty, and none is shorter than the header.
    rows: list[Row]

    def column(self, name: str) -> list[str]:
        return [cells[self.columns[name]] for _, cells in self.rows]

    def where(self, line: int) -> str:
        return f"{self.path.name}, line {line}"


def plain_heading(cell: str) -> str:
    """Without case, spaces and a unit in brackets."""
    return re.sub(r"\(.*\)$|\[.*\]$|[\s_*:-]", "", cell).casefold()


def read_sheet(path: Path, text: str) -> Sheet:
    delimiter, (start, header) = _find_header(path, text)
    plain = [plain_heading(cell) for cell in header]
    columns = {}
    for column, headings in HEADINGS.items():
        if heading := next((h for h in headings if h in plain), None):
            if plain.count(heading) > 1 and column in ("file", "label"):
                raise InputError(f"{path}, line {start}: two columns are called {heading!r}")
            columns[column] = plain.index(heading)
    rows = []
    for line, cells in _rows(path, text, delimiter, strict=True):
        if line <= start or cells == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: has more cells than the header; "
                f"put quotes around a name that contains {delimiter!r}"
            )
        cells += [""] * (len(header) - len(cells))
        if any("\n" in cells[at] for at in columns.values()):
            raise InputError(f"{path}, line {line}: a quote runs on into the next line")
        rows.append((line, cells))
    return Sheet(path, header, columns, rows)


def _find_header(path: Path, text: str) -> tuple[str, Row]:
    """The delimiter and the header: the first row of several cells that names a file column."""
    opening = text[:1_000_000]
    if "\0" in opening[:4]:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')")
    tops = {d: list(islice(_rows(path, opening, d), _TITLE_ROWS)) for d in _DELIMITERS}
    headers = []
    for delimiter, rows in tops.items():
        for line, cells in rows:
            plain = {plain_heading(cell) for cell in cells} - {""}
            if len(plain) > 1 and plain.intersection(HEADINGS["file"]):
                # A title such as "File:, labels.xlsx" gives way to a header with more to say.
                known = sum(bool(plain.intersection(names)) for names in HEADINGS.values())
                headers.append((-known, -len(plain), line, delimiter, cells))
    if headers:
        _, _, line, delimiter, cells = min(headers)
        return delimiter, (line, cells)
    for delimiter, rows in tops.items():
        if (
            rows
            and len(first := rows[0][1]) == 2
            and Path(first[0]).suffix.lower() in IMAGE_SUFFIXES
        ):
            return delimiter, (0, ["file", "label"])
    if not any(tops.values()):
        raise InputError(f"{path}: is empty")
    raise InputError(f"{path}: has no header that names the columns, such as 'file,label'")


def _rows(path: Path, text: str, delimiter: str, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text + "\n", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip().strip(_INVISIBLE) for cell in raw]
            # An open quote would silently swallow the rows below it.
            if strict and reader.line_num > line and raw[-1].endswith(("\n", "\r")):
                raise csv.Error("a quote is never closed")
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: {error}") from None

"""A table as people save it, brought to a header and rows that know their lines."""

import math
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from llmm_core.data.images.finding import IMAGE_SUFFIXES
from llmm_core.data.readers.tables.cells import number
from llmm_core.data.readers.tables.grids import Cut, Line
from llmm_core.errors import InputError

#: Where a row stands, such as "labels.csv, line 7", and its cells.
Row: TypeAlias = tuple[str, list[str]]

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
    "width": ("bboxwidth", "boxwidth", "bboxw", "w", "width"),
    "height": ("bboxheight", "boxheight", "bboxh", "h", "height"),
    "xmin": ("xmin", "x1", "left", "bboxx1"),
    "ymin": ("ymin", "y1", "top", "bboxy1"),
    "xmax": ("xmax", "x2", "right", "bboxx2"),
    "ymax": ("ymax", "y2", "bottom", "bboxy2"),
    "cx": ("xcenter", "xcentre", "centerx", "centrex", "cx", "xc", "bboxxcenter", "bboxcx"),
    "cy": ("ycenter", "ycentre", "centery", "centrey", "cy", "yc", "bboxycenter", "bboxcy"),
    "box": ("bbox", "boundingbox", "box", "bboxes", "boxes", "bndbox"),
    "image_width": ("imagewidth", "imgwidth", "width"),
    "image_height": ("imageheight", "imgheight", "height"),
}
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    path: Path
    #: What messages call it.
    name: str
    header: list[str]
    #: Where each known column is.
    columns: dict[str, int]
    #: None is empty, and none is shorter than the header.
    rows: list[Row]
    #: Without one, the header is made up: "column 1" and so on.
    has_header: bool = True

    def column(self, name: str | int) -> list[str]:
        at = self.columns[name] if isinstance(name, str) else name
        return [cells[at] for _, cells in self.rows]

    def named(self, heading: str) -> int:
        """The column that the user calls so."""
        for wanted, names in ((heading, self.header), (plain_heading(heading), self.plain)):
            if wanted in names:
                return names.index(wanted)
        raise InputError(f"{self.path}: has no column {heading!r}, only {', '.join(self.header)}")

    @property
    def plain(self) -> list[str]:
        return [plain_heading(cell) for cell in self.header]


def plain_heading(cell: str) -> str:
    """Without case, spaces and a unit in brackets."""
    return re.sub(r"\(.*\)$|\[.*\]$|[\s_*:-]", "", cell).casefold()


def names_image(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGE_SUFFIXES


def read_sheet(path: Path, name: str, cuts: dict[str, Cut]) -> Sheet:
    delimiter, (start, header) = _find_header(path, cuts)
    plain = [plain_heading(cell) for cell in header]
    columns = {}
    for column, headings in HEADINGS.items():
        if heading := next((h for h in headings if h in plain), None):
            if plain.count(heading) > 1 and column in ("file", "label"):
                raise InputError(f"{path}, line {start}: two columns are called {heading!r}")
            columns[column] = plain.index(heading)
    rows, known = [], set(columns.values())
    for line, cells in cuts[delimiter](True):
        if line <= start or cells == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: has more cells than the header; "
                f"put quotes around a name that contains {delimiter!r}"
            )
        cells += [""] * (len(header) - len(cells))
        if delimiter and any("\n" in cells[at] for at in known):
            raise InputError(f"{path}, line {line}: a quote runs on into the next line")
        rows.append((f"{name}, line {line}", cells))
    return Sheet(path, name, header, columns, rows, start > 0)


def _find_header(path: Path, cuts: dict[str, Cut]) -> tuple[str, Line]:
    """The delimiter and the header. One that is made up is on line 0."""
    tops = {delimiter: list(islice(cut(False), _TITLE_ROWS)) for delimiter, cut in cuts.items()}
    if not any(tops.values()):
        raise InputError(f"{path}: is empty")
    headers = []
    for delimiter, rows in tops.items():
        for line, cells in rows if delimiter != " " else rows[:1]:
            if any(map(names_image, cells)) and line == rows[0][0]:
                break
            plain = {plain_heading(cell) for cell in cells} - {""}
            if len(plain) > 1 and plain.intersection(HEADINGS["file"]):
                # A title such as "File:, labels.xlsx" gives way to a header with more to say.
                known = sum(bool(plain.intersection(names)) for names in HEADINGS.values())
                if delimiter != " " or (known > 1 and len(cells) == len(rows[-1][1])):
                    headers.append((delimiter == " ", -known, -len(plain), line, delimiter, cells))
    if headers:
        *_, line, delimiter, cells = min(headers)
        return delimiter, (line, cells)
    for delimiter, rows in tops.items():
        if header := _unknown_header(rows, needs_images=delimiter == " "):
            return delimiter, header
    if all(len(cells) == 1 for delimiter, rows in tops.items() for _, cells in rows):
        raise InputError(f"{path}: has only one column, and so no labels")
    raise InputError(f"{path}: has no header that names the columns, such as 'file,label'")


def _unknown_header(rows: list[Line], needs_images: bool) -> Line | None:
    """The row above the first image, or else the first that is as wide as the table."""
    wide = [(line, cells) for line, cells in rows if sum(map(bool, cells)) > 1]
    if not wide or 2 * len(wide) < len(rows) - 5:
        return None
    width = max(len(cells) for _, cells in wide)
    first = next((at for at, (_, cells) in enumerate(wide) if any(map(names_image, cells))), None)
    if first is None and needs_images:
        return None
    if first is None:
        fullest = max(sum(map(bool, cells)) for _, cells in wide)
        # The column of row numbers that pandas and R write has no heading.
        at = next(
            at for at, (_, cells) in enumerate(wide) if sum(map(bool, cells[1:])) >= fullest - 1
        )
        below = {cell for _, cells in wide[at + 1 :] for cell in cells if cell}
        is_data = below.intersection(wide[at][1]) or any(
            math.isfinite(number(c)) for c in wide[at][1]
        )
        if not is_data or at or "id" in map(plain_heading, wide[at][1]):
            return wide[at]
    elif first:
        return wide[first - 1]
    return 0, [f"column {at}" for at in range(1, width + 1)]

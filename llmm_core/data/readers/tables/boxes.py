"""Boxes in a table: a row for each, with four columns or with four numbers in one cell."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llmm_core.data.choices import Answer, BoxFormat
from llmm_core.data.dataset import Box, Sample
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.names import Role
from llmm_core.data.readers.boxes import NOWHERE, Place, Size, centred, size_or_none
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.headers import upright_size
from llmm_core.data.readers.inventory import spread
from llmm_core.data.readers.tables.cells import answer, is_missing, number, spellings
from llmm_core.data.readers.tables.records import NamedImage, Record
from llmm_core.data.readers.tables.sheet import Sheet
from llmm_core.errors import InputError

_COLUMNS: dict[BoxFormat, tuple[str, ...]] = {
    "xyxy": ("xmin", "ymin", "xmax", "ymax"),
    "xywh": ("x", "y", "width", "height"),
    "cxcywh": ("cx", "cy", "width", "height"),
}
_MEANINGS = {"xywh": "top left corner and size", "xyxy": "two corners", "cxcywh": "centre and size"}
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?")
#: The label of boxes that have none.
_OBJECT = "object"


@dataclass(frozen=True)
class BoxColumns:
    #: Four, or one that holds all four numbers.
    numbers: tuple[int, ...]
    #: None if the headings do not tell.
    format: BoxFormat | None
    #: Those of the image's width and height, if it has them.
    size: tuple[int, ...] = ()

    def cells(self, row: list[str]) -> list[str]:
        """The numbers of a row as they are written, or nothing."""
        cells = [row[at] for at in self.numbers]
        if all(map(is_missing, cells)):
            return []
        return cells if len(cells) > 1 else _NUMBER.findall(cells[0]) or cells * (cells != ["[]"])


def box_columns(sheet: Sheet) -> BoxColumns | None:
    columns = sheet.columns
    size = tuple(columns[name] for name in ("image_width", "image_height") if name in columns)
    found = [
        BoxColumns(tuple(columns[name] for name in names), format)
        for format, names in _COLUMNS.items()
        if all(name in columns for name in names)
    ]
    if "box" in columns and any(len(_NUMBER.findall(cell)) >= 4 for cell in sheet.column("box")):
        found.append(BoxColumns((columns["box"],), None))
    if not sheet.has_header:
        numeric = [at for at in range(len(sheet.header)) if _is_numeric(sheet.column(at))]
        numeric = [at for at in numeric if at != columns["file"]]
        if len(numeric) == 4:
            found.append(BoxColumns(tuple(numeric), None))
        elif len(numeric) > 4:
            raise InputError(f"{sheet.path}: needs a header that says which numbers are the boxes")
    if not found:
        for names in _COLUMNS.values():
            missing = [name for name in names if name not in columns]
            if len(missing) == 1 and "label" in columns:
                raise InputError(f"{sheet.path}: boxes need the column {missing[0]!r} too")
        return None
    first = found[0]
    # Tags may be called `top`, `left` and so on.
    if "label" not in columns and all(all(map(answer, sheet.column(at))) for at in first.numbers):
        return None
    has_size = len(size) == 2 and not set(size) & set(first.numbers)
    return BoxColumns(first.numbers, first.format, size if has_size else ())


def _is_numeric(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(math.isfinite(number(cell)) for cell in filled) > len(filled)


def read_boxes(
    sheet: Sheet,
    row_images: list[NamedImage],
    records: list[Record],
    columns: BoxColumns,
    gathering: Gathering,
) -> None:
    gathering.labelling = "tags"
    labels = _labels(sheet, gathering)
    written = {id(row): columns.cells(row) for _, row in sheet.rows}
    commas = any("," in cell for cells in written.values() for cell in cells)
    numbers = {key: [number(cell, commas) for cell in cells] for key, cells in written.items()}
    usable = [r for r in records if len(n := numbers[id(r.cells)]) == 4 and math.isfinite(sum(n))]
    table = np.array([numbers[id(record.cells)] for record in usable]).reshape(-1, 4)
    shares = bool(((table[:, 2:] > 0) & (table[:, 2:] < 1)).any() and (table[:, 2:] < 1.5).all())
    format = _format(columns, usable, table, shares, gathering)
    # A row may say "nothing" or "healthy" and have no box, but one that says "car" has lost it.
    objects = {labels[id(row)] for _, row in sheet.rows if written[id(row)]} - {""}
    images: dict[tuple[Path, Role], tuple[Record, list[Box], list[str]]] = {}
    at = sheet.columns.get("difficult")
    for record in records:
        label, own = labels[id(record.cells)], numbers[id(record.cells)]
        if own and not label:
            gathering.reject(record.file, f"the box has no label ({record.where})", record.role)
            continue
        _, boxes, unboxed = images.setdefault((record.file, record.role), (record, [], []))
        difficult = at is not None and answer(record.cells[at]) == "1"
        if own or (label in objects and not difficult and "label" in sheet.columns):
            boxes += [Box(label, *place, difficult, record.where) for place in _places(own, format)]
        elif label and difficult:
            unboxed.append(label)
    named = _objects_by_file(sheet, row_images, labels, written)
    sizes = _stated_sizes(columns, usable, table, format)
    for (file, role), (record, boxes, unboxed) in images.items():
        # Whatever kept a row from this image, its object is still to be seen there.
        lost = set(named[file] - Counter(box.label for box in boxes))
        unboxed += objects if "" in lost else lost
        sample = Sample(file, (), group=record.group, stated_size=sizes.get(file))
        gathering.add_boxed(sample.with_boxes(boxes, unboxed), role, shares=shares)


def _labels(sheet: Sheet, gathering: Gathering) -> dict[int, str]:
    """By the identity of each row."""
    if "label" not in sheet.columns:
        gathering.assume(
            f"The boxes of {sheet.name} have no labels, so all are called {_OBJECT!r}."
        )
        return {id(row): _OBJECT for _, row in sheet.rows}
    names, at = spellings(sheet.column("label")), sheet.columns["label"]
    return {id(row): names[row[at]] for _, row in sheet.rows}


def _places(numbers: list[float], format: str) -> list[Place]:
    """One cell may hold several boxes."""
    if not numbers or len(numbers) % 4:
        return [NOWHERE]
    places = []
    for at in range(0, len(numbers), 4):
        a, b, c, d = numbers[at : at + 4]
        sized = (a, b, c - a, d - b) if format == "xyxy" else (a, b, c, d)
        places.append(centred(*sized) if format == "cxcywh" else sized)
    return places


def _format(
    columns: BoxColumns,
    records: list[Record],
    table: np.ndarray,
    shares: bool,
    gathering: Gathering,
) -> str:
    """What the four numbers of `table`, (boxes, 4), are."""
    likely: str | None = columns.format
    if shares and likely in ("xywh", None):
        # In shares, `x` is as often YOLO's centre as it is a corner.
        likely = None
    elif likely is None:
        likely = _guessed_format(records, table)
    answers = [Answer(name, meaning) for name, meaning in _MEANINGS.items()]
    question = f"What are the four numbers of a box{', in fractions of the image' * shares}?"
    format = str(gathering.choose("box_format", question, answers, likely))
    if not columns.format and not gathering.options.box_format:
        gathering.assume(
            f"The four numbers of a box were read as {_MEANINGS[format]}. If not, add --box-format."
        )
    if shares:
        gathering.assume(
            "The boxes' numbers lie from 0 to 1, and were read as fractions of the image's size."
        )
    return format


def _guessed_format(records: list[Record], table: np.ndarray) -> str | None:
    """Corners or sizes, if only one of these gives boxes that make sense."""
    starts, ends = table[:, :2], table[:, 2:]
    if not len(table) or (ends <= starts).any(axis=1).mean() > 0.1:
        return "xywh"
    overhangs = []
    for row in spread(list(range(len(table))), 50):
        with suppress(UnreadableImageError):
            size = np.array(upright_size(records[row].file))
            overhangs.append((starts[row] + ends[row] > 1.05 * size).any())
    if overhangs and np.mean(overhangs) > 0.1:
        return "xyxy"
    # A far corner moves with the near one, and a size does not.
    as_corners, as_sizes = (ends - starts).var(axis=0).sum(), ends.var(axis=0).sum()
    return "xyxy" if 2 * as_corners < as_sizes else "xywh" if 2 * as_sizes < as_corners else None


def _stated_sizes(
    columns: BoxColumns, records: list[Record], table: np.ndarray, format: str
) -> dict[Path, Size | None]:
    """Beside two corners, `width` and `height` are the image's, unless they are the box's own."""
    if not columns.size or not records:
        return {}
    sizes = [size_or_none(*(record.cells[at] for at in columns.size)) for record in records]
    sides = table[:, 2:] - table[:, :2] if format == "xyxy" else table[:, 2:]
    stated = np.array([size or (0, 0) for size in sizes])
    if (np.abs(stated - sides) <= 1).all(axis=1).mean() > 0.5:
        return {}
    return {record.file: size for record, size in zip(records, sizes, strict=True)}


def _objects_by_file(
    sheet: Sheet,
    row_images: list[NamedImage],
    labels: dict[int, str],
    written: dict[int, list[str]],
) -> dict[Path | None, Counter[str]]:
    """How many boxes of each label the rows give. One without a file is of the file above it."""
    counts: dict[Path | None, Counter[str]] = defaultdict(Counter)
    file = None
    for (_, row), image in zip(sheet.rows, row_images, strict=True):
        file = image.file or file
        if written[id(row)]:
            counts[file][labels[id(row)]] += 1
    return counts

"""Labels in a CSV: a class or joined tags a row, a 0/1 column a tag, or a box a row."""

import csv
import io
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from llmm_core.atomic import replacing
from llmm_core.data.dataset import Box, Dataset, Sample
from llmm_core.data.images.finding import listed_file
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role, cell_text, class_name, role_of, spreadsheet_text
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.sequences import (
    ID_HEADINGS,
    PLAIN_HEADINGS,
    joined_groups,
    sequence_names,
)
from llmm_core.data.readers.sheet import HEADINGS, Sheet, plain_heading, read_sheet
from llmm_core.errors import InputError

_SIZED = ("x", "y", "width", "height")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CENTRE = re.compile(r"(bbox)?(xcent(er|re)|cent(er|re)x|cx)")
_UNDECIDED = "?"
_ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "y", "x", "✓", "✔"), "1"),
    **dict.fromkeys(("0", "false", "no", "n", ""), "0"),
    _UNDECIDED: _UNDECIDED,
}
_ROW_NUMBERS = ("id", "index", "#")
_SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!")
_KNOWN_HEADINGS = {heading for headings in HEADINGS.values() for heading in headings}


def read_table(path: Path, text: str) -> dict[Role, Dataset]:
    """The table at `path`, whose contents are `text`. Names start from its own folder."""
    sheet = read_sheet(path, text)
    refuse_too_many(path, images=len(set(sheet.column("file"))))
    gathering = Gathering(path)
    if "label" not in sheet.columns:
        return _read_tags(sheet, gathering)
    for names in (_CORNERS, _SIZED):
        missing = [name for name in names if name not in sheet.columns]
        if not missing:
            return _read_boxes(sheet, names, gathering)
        if len(missing) == 1:
            raise InputError(f"{path}: boxes need the column {missing[0]!r} too")
    if "width" in sheet.columns and any(map(_CENTRE.fullmatch, map(plain_heading, sheet.header))):
        raise InputError(f"{path}: give each box's top left corner as x and y, not its centre")
    return _read_labels(sheet, gathering)


def _read_labels(sheet: Sheet, gathering: Gathering) -> dict[Role, Dataset]:
    tagged = bool(_joined(sheet.column("label")))
    rows = {cell: cell.split(";") if tagged else [cell] for cell in sheet.column("label")}
    names = _spellings(part for cell in sheet.column("label") for part in rows[cell])
    for line, cells, sample, role in _existing(sheet, gathering):
        labels = {names[part] for part in rows[cells[sheet.columns["label"]]]} - {""}
        if labels or tagged:
            gathering.add(replace(sample, labels=tuple(sorted(labels))), role)
        else:
            gathering.reject(sample.file, f"has no label ({sheet.where(line)})", role)
    return gathering.datasets("tags" if tagged else "classes")


def _joined(labels: Iterable[str]) -> str | None:
    """A label such as `cat;dog` that must be several tags, as one of them is met elsewhere too."""
    parts = {label: set(map(str.strip, label.lower().split(";"))) - {""} for label in labels}
    uses = Counter(part for own in parts.values() for part in own)
    several = (label for label, own in parts.items() if len(own) > 1)
    return next((label for label in several if any(uses[p] > 1 for p in parts[label])), None)


def _existing(sheet: Sheet, gathering: Gathering) -> Iterator[tuple[int, list[str], Sample, Role]]:
    """The rows whose file exists: line, cells, a sample without labels, and its role."""
    folder, columns = _image_folder(sheet), sheet.columns
    # A column such as "set" may hold something else, but "split" is meant.
    splits = "split" in columns and (
        plain_heading(sheet.header[columns["split"]]) == "split"
        or any(map(role_of, sheet.column("split")))
    )
    for (line, cells), group in zip(sheet.rows, _groups(sheet), strict=True):
        name = cell_text(cells[columns["file"]])
        file, exists = listed_file(folder, name)
        split = cells[columns["split"]] if splits else "train"
        role = role_of(split)
        if not name:
            gathering.reject(sheet.path, f"line {line} names no file")
        elif not exists:
            gathering.reject(file, f"no such file ({sheet.where(line)})", role or "train")
        elif not split:
            gathering.reject(file, f"has no split ({sheet.where(line)})")
        elif not role:
            raise InputError(
                f"{sheet.path}, line {line}: the split {split!r} is not train, val or test"
            )
        else:
            yield line, cells, Sample(file, (), group=group or None), role


def _groups(sheet: Sheet) -> list[str]:
    """For each row, the name of what it must stay with: its group and its sequences."""
    cells = sheet.column("group") if "group" in sheet.columns else [""] * len(sheet.rows)
    names = _spellings(cells, cased=0)
    groups = [names[cell] for cell in cells]
    for column in _sequence_columns(sheet):
        groups = joined_groups(groups, sequence_names(sheet, column))
    return groups


def _sequence_columns(sheet: Sheet) -> list[int]:
    """Those of ids if there are any. A column `video` of yes and no is a tag."""
    headings = [plain_heading(heading) for heading in sheet.header]
    if ids := [at for at, heading in enumerate(headings) if heading in ID_HEADINGS]:
        return ids
    labels = sheet.column("label") if "label" in sheet.columns else None
    for at in (headings.index(heading) for heading in PLAIN_HEADINGS if heading in headings):
        cells = [row[at] for _, row in sheet.rows]
        if cells != labels and not all(map(_answer, cells)):
            return [at]
    return []


def _image_folder(sheet: Sheet) -> Path:
    """The table's own folder, or else `images`, `train` for train.csv, or the folder above."""
    own = sheet.path.parent
    rows = sheet.rows[:: len(sheet.rows) // 20 + 1]
    names = [cell_text(cells[sheet.columns["file"]]) for _, cells in rows]
    folders = (own, own / "images", own / sheet.path.stem, own.resolve().parent)
    return next((f for f in folders if any(listed_file(f, name)[1] for name in names)), own)


def _spellings(cells: Iterable[str], cased: int = 2) -> dict[str, str]:
    """The name for each cell: its commonest spelling, or nothing for a formula that failed.

    `Cat` among `cat` is a slip, and so is `7.0` among `7`. But `A` and `a` are two letters, so
    case counts in names no longer than `cased`.
    """
    counts = Counter(cells)
    commonest: dict[str, str] = {}
    names = {}
    for cell in sorted(counts, key=lambda cell: (counts[cell], cell), reverse=True):
        name = "" if cell in _SPREADSHEET_ERRORS else class_name(cell_text(cell))
        plain = re.sub(r"^(-?\d+)\.0$", r"\1", name.lower() if len(name) > cased else name)
        names[cell] = commonest.setdefault(plain, name)
    return names


def _read_tags(sheet: Sheet, gathering: Gathering) -> dict[Role, Dataset]:
    rows = list(_existing(sheet, gathering))
    tags = _tag_columns(replace(sheet, rows=[(line, cells) for line, cells, _, _ in rows]))
    for _, cells, sample, role in rows:
        answers = {tag: _answer(cells[at]) for tag, at in tags.items()}
        present = tuple(tag for tag, answer in answers.items() if answer == "1")
        undecided = tuple(tag for tag, answer in answers.items() if answer == _UNDECIDED)
        gathering.add(replace(sample, labels=present, undecided=undecided), role)
    return gathering.datasets("tags", list(tags))


def _answer(cell: str) -> str | None:
    """1, 0 or ?, however it is spelt, or None."""
    return _ANSWERS.get(cell.lower()) or _ANSWERS.get(f"{_number(cell):g}")


def _tag_columns(sheet: Sheet) -> dict[str, int]:
    """The columns of answers. Others, such as notes or row numbers, are passed over."""
    taken = {sheet.columns.get(column) for column in ("file", "group", "split")}
    taken.update(_sequence_columns(sheet))
    tags: dict[str, int] = {}
    for at, heading in enumerate(sheet.header):
        if at in taken or not heading or plain_heading(heading) in _ROW_NUMBERS:
            continue
        filled = [(line, cells[at]) for line, cells in sheet.rows if cells[at]]
        odd = [(line, cell) for line, cell in filled if not _answer(cell)]
        # -1 means absent to some and unsure to others, so its column is never passed over.
        if not filled or (2 * len(odd) > len(filled) and any(cell != "-1" for _, cell in odd)):
            continue
        if odd:
            raise InputError(
                f"{sheet.path}, line {odd[0][0]}: {odd[0][1]!r} under {heading!r} "
                f"is not 1, 0, or {_UNDECIDED} for undecided"
            )
        if tags.setdefault(class_name(heading.removeprefix("'")), at) != at:
            raise InputError(f"{sheet.path}: two columns are called {heading!r}")
    if sheet.rows and not tags:
        raise InputError(f"{sheet.path}: has no column 'label', and no columns of 0 and 1 for tags")
    return tags


def _read_boxes(sheet: Sheet, names: tuple[str, ...], gathering: Gathering) -> dict[Role, Dataset]:
    labels, columns = _spellings(sheet.column("label")), sheet.columns
    decimal_commas = any("," in cell for name in names for cell in sheet.column(name))
    pairs = zip(sheet.column("label"), sheet.column(names[0]), strict=True)
    # A row may say "nothing" or "healthy" and have no box, but one that says "car" has lost it.
    objects = {labels[label] for label, place in pairs if place} - {""}
    images: dict[tuple[Path, Role], tuple[Sample, list[Box], list[str]]] = {}
    named = _objects_by_file(sheet, labels, names)
    for line, cells, sample, role in _existing(sheet, gathering):
        label, numbers = labels[cells[columns["label"]]], [cells[columns[n]] for n in names]
        if any(numbers) and not label:
            gathering.reject(sample.file, f"the box has no label ({sheet.where(line)})", role)
            continue
        _, boxes, unboxed = images.setdefault((sample.file, role), (sample, [], []))
        difficult = "difficult" in columns and _answer(cells[columns["difficult"]])
        if any(numbers) or (label in objects and difficult != "1"):
            x, y, width, height = (_number(cell, decimal_commas) for cell in numbers)
            if names == _CORNERS:
                width, height = width - x, height - y
            boxes.append(Box(label, x, y, width, height, difficult == "1", sheet.where(line)))
        elif label and difficult == "1":
            unboxed.append(label)
    sides = [side for _, own, _ in images.values() for b in own for side in (b.width, b.height)]
    if any(0 < side < 1 for side in sides) and not any(side > 1 for side in sides):
        raise InputError(f"{sheet.path}: its boxes are shares of the image; give them in pixels")
    for (file, role), (sample, boxes, unboxed) in images.items():
        # Whatever kept a row from this image, its object is still to be seen there.
        lost = set(named[file] - Counter(box.label for box in boxes))
        unboxed += objects if "" in lost else lost
        gathering.add_boxed(sample.with_boxes(boxes, unboxed), role)
    return gathering.datasets("tags")


def _objects_by_file(
    sheet: Sheet, labels: dict[str, str], names: tuple[str, ...]
) -> dict[Path, Counter[str]]:
    """How many boxes of each label the rows give. One without a file is of the file above it."""
    by_name: dict[str, Counter[str]] = defaultdict(Counter)
    name = ""
    for _, cells in sheet.rows:
        name = cell_text(cells[sheet.columns["file"]]) or name
        if any(cells[sheet.columns[column]] for column in names):
            by_name[name][labels[cells[sheet.columns["label"]]]] += 1
    folder = _image_folder(sheet)
    by_file: dict[Path, Counter[str]] = defaultdict(Counter)
    for name, counts in by_name.items():
        by_file[listed_file(folder, name)[0]] += counts
    return by_file


def _number(cell: str, decimal_commas: bool = False) -> float:
    """With a decimal point or comma. NaN for anything else, and for what may be thousands."""
    if ("," in cell or decimal_commas) and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell):
        return math.nan
    try:
        return float(cell.removeprefix("'").replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def write_table(dataset: Dataset, path: Path | str) -> None:
    """Write the CSV that reads back as `dataset`. Files below its folder are named from there."""
    path = Path(path)
    folder = path.absolute().parent
    grouped = any(sample.group for sample in dataset.samples)
    boxed = dataset.has_boxes
    if boxed:
        header = ["label", *_SIZED, "difficult"]
    elif dataset.labelling == "tags":
        header = [_tag_heading(tag) for tag in dataset.classes]
    elif joined := _joined(sample.label for sample in dataset.samples):
        raise InputError(f"{path}: the class {joined!r} would be read as several tags; rename it")
    else:
        header = ["label"]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["file", *header, *["group"] * grouped])
    for sample in dataset.samples:
        file = sample.file.absolute()
        name = (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
        group = [spreadsheet_text(sample.group or "")] * grouped
        rows = _box_rows(sample) if boxed else [_label_cells(sample, dataset)]
        writer.writerows([spreadsheet_text(name), *cells, *group] for cells in rows)
    with replacing(path) as output:
        # Without the byte-order mark, Excel garbles names that are not ASCII.
        output.write(text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def _tag_heading(tag: str) -> str:
    """A tag called `group` must not be read as that column."""
    reserved = plain_heading(tag) in {*_KNOWN_HEADINGS, *_ROW_NUMBERS, *ID_HEADINGS}
    return "'" + tag if reserved else spreadsheet_text(tag)


def _label_cells(sample: Sample, dataset: Dataset) -> list[str]:
    if dataset.labelling == "classes":
        return [spreadsheet_text(sample.label)]
    answers = dict.fromkeys(sample.undecided, _UNDECIDED) | dict.fromkeys(sample.labels, "1")
    return [answers.get(tag, "0") for tag in dataset.classes]


def _box_rows(sample: Sample) -> list[list[str]]:
    rows = [
        [
            spreadsheet_text(box.label),
            *(repr(float(n)).removesuffix(".0") for n in (box.x, box.y, box.width, box.height)),
            "1" if box.difficult else "0",
        ]
        for box in sample.boxes
    ]
    rows += [[spreadsheet_text(label), "", "", "", "", "1"] for label in sorted(sample.unboxed)]
    return rows or [[""] * 6]

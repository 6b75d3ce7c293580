"""Labels as a CSV that reads back as the same data, and that no spreadsheet runs."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from llmm_core.atomic import replacing
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.data.names import csv_text, spreadsheet_bytes, spreadsheet_text
from llmm_core.data.readers.tables.cells import UNDECIDED, is_missing
from llmm_core.data.readers.tables.columns import ROW_NUMBERS
from llmm_core.data.readers.tables.labels import is_one_hot, joined
from llmm_core.data.readers.tables.sequences import ID_HEADINGS
from llmm_core.data.readers.tables.sheet import HEADINGS, plain_heading
from llmm_core.errors import InputError

_PLACE = ("x", "y", "width", "height")
_RESERVED = {*ROW_NUMBERS, *ID_HEADINGS, *(name for own in HEADINGS.values() for name in own)}


def table_bytes(dataset: Dataset, path: Path | None = None, roles: Sequence[str] = ()) -> bytes:
    """The CSV that reads back as `dataset`. `roles` gives each image a split.

    Files below the folder of its `path` are named from there, and all others absolutely.
    """
    grouped = any(sample.group for sample in dataset.samples)
    if dataset.has_boxes:
        header = ["label", *_PLACE, "difficult"]
        rows = [_box_rows(sample) for sample in dataset.samples]
    elif dataset.labelling == "tags":
        answers = [_answers(sample, dataset.classes) for sample in dataset.samples]
        rows = [[own] for own in answers]
        # The apostrophe tells a tag called `group` from that column, and tags from classes.
        marked = dataset.classes[:1] if is_one_hot([*answers]) else ()
        header = [
            "'" + tag if tag in marked or plain_heading(tag) in _RESERVED else spreadsheet_text(tag)
            for tag in dataset.classes
        ]
    else:
        _refuse_joined(dataset, path)
        header, rows = ["label"], [[[name_cell(sample.label)]] for sample in dataset.samples]
    lines = [["file", *header, *["group"] * grouped, *["split"] * bool(roles)]]
    for at, (sample, own) in enumerate(zip(dataset.samples, rows, strict=True)):
        group = [name_cell(sample.group or "")] * grouped
        lines += [
            [file_cell(sample.file, path), *cells, *group, *roles[at : at + 1]] for cells in own
        ]
    return spreadsheet_bytes(csv_text(lines))


def write_reading(splits: Splits, path: Path) -> None:
    """Data of any kind in one form, with its splits and its unlabelled images.

    A last column, `difficult`, is added only if some object or tag is undecided.
    """
    everything = Dataset.joined(*splits.parts.values())
    boxed, tagged = everything.has_boxes, everything.labelling == "tags"
    if not tagged:
        _refuse_joined(everything, path)
    # Without a row that shows them to be tags, a semicolon after each has to.
    end = ";" if tagged and not joined(sample.label for sample in everything.samples) else ""
    lines = []
    for role, part in splits.parts.items():
        for sample in part.samples:
            start = [file_cell(sample.file, path), role, name_cell(sample.group or "")]
            rows = _box_rows(sample) if boxed else _label_rows(sample, end)
            lines += [[*start, *cells] for cells in rows]
    lines += [[file_cell(file, path), "unlabelled", *[""] * 7] for file in splits.unlabelled]
    lines.insert(0, ["file", "split", "group", "label", *_PLACE, "difficult"])
    if not any(line[-1] == "1" for line in lines):
        lines = [line[:-1] for line in lines]
    write_lines(path, lines)


def write_lines(path: Path, lines: Iterable[list[str]]) -> None:
    """Users' text must have gone through `file_cell` or `name_cell`."""
    with replacing(path) as output:
        output.write(spreadsheet_bytes(csv_text(lines)))


def _refuse_joined(dataset: Dataset, path: Path | None) -> None:
    if label := joined(sample.label for sample in dataset.samples):
        raise InputError(
            f"{path or dataset.name}: the class {label!r} would be read as several tags; rename it"
        )


def file_cell(file: Path, table: Path | None) -> str:
    """From the folder of the `table` if it lies below that, and otherwise absolute."""
    file = file.absolute()
    if table and file.is_relative_to(folder := table.absolute().parent):
        file = file.relative_to(folder)
    return spreadsheet_text(file.as_posix())


def name_cell(text: str) -> str:
    """A class may really be called `NA`."""
    return "'" + text if text and is_missing(text) else spreadsheet_text(text)


def _answers(sample: Sample, tags: Iterable[str]) -> list[str]:
    answers = dict.fromkeys(sample.undecided, UNDECIDED) | dict.fromkeys(sample.labels, "1")
    return [answers.get(tag, "0") for tag in tags]


def _label_rows(sample: Sample, end: str) -> Iterator[list[str]]:
    yield [name_cell(sample.label + end if sample.labels else ""), *[""] * 5]
    if sample.undecided:
        yield [name_cell(";".join(sample.undecided) + end), *[""] * 4, "1"]


def _box_rows(sample: Sample) -> list[list[str]]:
    rows = [
        [
            name_cell(box.label),
            *(repr(float(n)).removesuffix(".0") for n in (box.x, box.y, box.width, box.height)),
            "1" if box.difficult else "0",
        ]
        for box in sample.boxes
    ]
    rows += [[name_cell(label), "", "", "", "", "1"] for label in sorted(sample.unboxed)]
    return rows or [[""] * 6]

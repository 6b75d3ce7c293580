"""Reading one table, or the tables of a folder's splits as one."""

from dataclasses import replace

from llmm_core.data.choices import NO_COLUMN, Answer
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.locating import data_root
from llmm_core.data.readers.tables.boxes import box_columns, read_boxes
from llmm_core.data.readers.tables.cells import answer
from llmm_core.data.readers.tables.choosing import (
    LabelTable,
    find_tables,
    tables_of_file,
    tables_of_folder,
    warn_of_test_folder,
)
from llmm_core.data.readers.tables.columns import (
    ROW_NUMBERS,
    with_label_column,
)
from llmm_core.data.readers.tables.labels import read_label_column, read_tag_columns
from llmm_core.data.readers.tables.records import NamedImage, Record, records_of, sequence_columns
from llmm_core.data.readers.tables.sheet import Sheet
from llmm_core.errors import InputError
from llmm_core.wording import counted, listed


def read_tables(request: ReadRequest) -> Gathering:
    gathering = Gathering(request)
    if request.is_folder:
        tables = tables_of_folder(request, gathering)
    else:
        tables = list(tables_of_file(request.source, gathering))
        warn_of_test_folder(tables, gathering)
    if tables:
        _read(*_merged(tables, gathering), gathering)
    return gathering


def _merged(tables: list[LabelTable], gathering: Gathering) -> tuple[Sheet, list[NamedImage]]:
    """One sheet with the columns of all, so that every split is understood in the same way."""
    first = tables[0].sheet
    if len(tables) == 1:
        return first, tables[0].row_images
    header, rows, row_images = list(first.header), [], []
    for table in tables:
        sheet = table.sheet
        purposes = {at: first.columns[p] for p, at in sheet.columns.items() if p in first.columns}
        if sheet is not first and not _has_labels_like(sheet, first):
            gathering.pass_over(
                sheet.name, f"it does not give labels in the columns of {first.name}"
            )
            continue
        header += [h for at, h in enumerate(sheet.header) if h not in header and at not in purposes]
        places = [
            purposes[at] if at in purposes else header.index(heading)
            for at, heading in enumerate(sheet.header)
        ]
        for where, cells in sheet.rows:
            row = [""] * len(header)
            for at, cell in zip(places, cells, strict=False):
                row[at] = cell
            if "split" in first.columns and "split" not in sheet.columns:
                row[first.columns["split"]] = table.role or "train"
            rows.append((where, row))
        row_images += [image._replace(role=table.role or "train") for image in table.row_images]
    for _, row in rows:
        row += [""] * (len(header) - len(row))
    return replace(first, header=header, rows=rows), row_images


def _has_labels_like(sheet: Sheet, first: Sheet) -> bool:
    """A competition's test.csv has the other columns of train.csv, but no labels."""
    own, others = box_columns(sheet), box_columns(first)
    if (own and (own.format, len(own.numbers))) != (
        others and (others.format, len(others.numbers))
    ):
        return False
    if "label" in first.columns:
        return "label" in sheet.columns and any(sheet.column("label"))
    lacking = [at for at, heading in enumerate(first.plain) if heading not in sheet.plain]
    lacking = [at for at in lacking if at != first.columns["file"]]
    shared = [at for at, heading in enumerate(sheet.plain) if heading in first.plain]
    shared = [at for at in shared if at != sheet.columns["file"] and any(sheet.column(at))]
    tags_only = all(all(map(answer, first.column(at))) for at in lacking)
    return bool(shared) and (
        not lacking or (tags_only and any(all(map(answer, sheet.column(at))) for at in shared))
    )


def _read(sheet: Sheet, row_images: list[NamedImage], gathering: Gathering) -> None:
    boxes = box_columns(sheet)
    used = {sheet.columns.get(purpose) for purpose in ("file", "group", "split")}
    used.update([*boxes.numbers, *boxes.size, sheet.columns.get("difficult")] if boxes else [])
    sequences = [] if gathering.options.label_column else sequence_columns(sheet)
    free = [at for at in range(len(sheet.header)) if at not in used and at not in sequences]
    # A row of totals says nothing of what a column holds.
    rows = [
        row
        for row, image in zip(sheet.rows, row_images, strict=True)
        if image.file and not image.fault
    ]
    sheet = replace(
        with_label_column(replace(sheet, rows=rows), gathering, free, bool(boxes)), rows=sheet.rows
    )
    used.update([sheet.columns.get("label"), *sequence_columns(sheet)])
    free = [at for at in free if at not in used]
    records = list(records_of(sheet, row_images, gathering))
    if "label" in sheet.columns and {"source", "confidence", "ask"} <= {*sheet.plain}:
        records, free = _without_suggestions(sheet, records, gathering), []
    if boxes and any(boxes.cells(cells) for _, cells in sheet.rows):
        read_boxes(sheet, row_images, records, boxes, gathering)
    elif "label" in sheet.columns:
        read_label_column(sheet, records, gathering)
    else:
        used.update(read_tag_columns(sheet, records, free, gathering))
    for at in free:
        if sheet.header[at] and not any(sheet.column(at)):
            gathering.pass_over(f"the column {sheet.header[at]!r} of {sheet.name}", "it is empty")
    rest = [at for at in free if at not in used and any(sheet.column(at))]
    _tell_of_columns(sheet, rest, gathering)


def _without_suggestions(sheet: Sheet, records: list[Record], gathering: Gathering) -> list[Record]:
    """In a table that `suggest` wrote, the model's guesses are no labels."""
    source, confidence = sheet.named("source"), sheet.named("confidence")
    if sheet.columns["label"] == source:
        raise InputError(f"{sheet.name}: is a table of suggestions, but has no column 'label'")
    answers = []
    for record in records:
        if record.cells[source].lower() == "model" and record.cells[confidence]:
            gathering.unlabelled.append(record.file)
        else:
            answers.append(record)
    if guesses := len(records) - len(answers):
        gathering.assume(
            f"{sheet.name} has {counted(guesses, 'suggestion')} by a model, which do not count as "
            "labels. Write 'given' under 'source' where you have checked or changed one, or "
            "delete that column to take them all."
        )
    return answers


def _tell_of_columns(sheet: Sheet, rest: list[int], gathering: Gathering) -> None:
    plain = sheet.plain
    if headings := [sheet.header[at] for at in rest if plain[at] not in ROW_NUMBERS]:
        what = f"the column{'s' * (len(headings) > 1)} {listed(headings)} of {sheet.name}"
        gathering.pass_over(what, "to use a column, name it with --label-column or --group-column")
    for purpose, text, others in (
        ("file", "Which column names the images?", rest),
        ("group", "Which column has groups that must stay together?", rest),
    ):
        at = sheet.columns.get(purpose)
        names = [sheet.header[own] for own in (at, *others) if own is not None]
        names += [NO_COLUMN] * (purpose == "group")
        taken = NO_COLUMN if at is None else sheet.header[at]
        gathering.choose(f"{purpose}_column", text, map(Answer, filter(None, names)), taken)


TABLE = Format(
    "table",
    "a table",
    read_tables,
    find_tables,
    data_root,
    (
        *("annotations", "sheet", "encoding", "file_column", "label_column", "group_column"),
        *("image_folder", "tags_by", "box_format", "stated_size"),
    ),
)

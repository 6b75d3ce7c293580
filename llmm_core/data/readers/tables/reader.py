"""Reading one table, or the tables of a folder's splits as one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from llmm_core.data.choices import NO_COLUMN, AmbiguousDataError, Answer
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role, role_in
from llmm_core.data.readers.gathering import Format, Gathering, Request
from llmm_core.data.readers.inventory import Inventory
from llmm_core.data.readers.locating import Locator, data_root
from llmm_core.data.readers.rivals import chosen_files, without_rivals
from llmm_core.data.readers.tables.boxes import box_columns, read_boxes
from llmm_core.data.readers.tables.cells import answer
from llmm_core.data.readers.tables.columns import (
    ROW_NUMBERS,
    has_label_heading,
    with_file_column,
    with_groups_and_splits,
    with_label_column,
)
from llmm_core.data.readers.tables.grids import WORKBOOKS, cuts_by_sheet
from llmm_core.data.readers.tables.labels import read_label_column, read_tag_columns
from llmm_core.data.readers.tables.records import Spot, records_of, sequence_columns, spots_of
from llmm_core.data.readers.tables.sheet import Sheet, read_sheet
from llmm_core.errors import InputError
from llmm_core.wording import listed

_TELLING = re.compile("label|box|tag|annot|class|truth", re.IGNORECASE)
_OF_RESULTS = re.compile("submission|predict|verdict|result", re.IGNORECASE)
#: More tables than this in one folder are measurements, or something else that is no labels.
_MOST_TABLES = 20


@dataclass(frozen=True)
class _Table:
    sheet: Sheet
    spots: list[Spot]
    #: That of a workbook's sheet.
    role: Role | None = None

    @property
    def images(self) -> set[Path]:
        return {spot.file for spot in self.spots if spot.file and not spot.fault}


def find_tables(inventory: Inventory) -> Sequence[Path]:
    tables = []
    for folder in inventory.folders.values():
        names = [
            name
            for name in folder.others
            if name.lower().endswith((".csv", ".tsv", *WORKBOOKS)) or _is_list(name)
            if not name.startswith("~$")
        ]
        if len(names) > _MOST_TABLES:
            names = [name for name in names if _is_telling(Path(name))][:_MOST_TABLES]
        if "imagesets" not in map(str.lower, folder.trail):
            tables += [folder.path / name for name in names]
    return tables


def _is_list(name: str) -> bool:
    return name.lower().endswith(".txt") and _is_telling(Path(name)) and not re.search(r"\d", name)


def _is_telling(path: Path) -> bool:
    return bool(role_in(path.stem) or _TELLING.search(path.stem))


def read_tables(request: Request) -> Gathering:
    gathering = Gathering(request)
    if request.is_folder:
        tables = _tables_of_folder(request, gathering)
    else:
        tables = list(_tables_of_file(request.source, gathering))
        _warn_of_test_folder(tables, gathering)
    if tables:
        _read(*_merged(tables, gathering), gathering)
    return gathering


def _tables_of_folder(request: Request, gathering: Gathering) -> list[_Table]:
    found: dict[Path, list[_Table]] = {}
    assumed: dict[Path, list[str]] = {}
    for path in chosen_files(gathering, list(request.files)):
        meant = gathering.options.annotations or (_is_telling(path) and path.suffix != ".txt")
        # What is assumed of a table is told only if that table is read in the end.
        gathering.assumed = assumed[path] = []
        try:
            tables = list(_tables_of_file(path, gathering))
        except InputError as error:
            if meant and (len(request.files) == 1 or _is_broken(error, path)):
                raise
            gathering.pass_over(path, str(error).removeprefix(f"{path}: "))
            continue
        if _holds_results(tables[0].sheet) and not meant:
            gathering.pass_over(path, "it holds a model's results")
        elif not any(table.images for table in tables) and not (meant and len(request.files) == 1):
            gathering.pass_over(path, "it names none of the images")
        else:
            found[path] = tables

    def merit(path: Path) -> int:
        return 2 * has_label_heading(found[path][0].sheet) + _is_telling(path)

    images = {path: _images(tables) for path, tables in found.items()}
    gathering.assumed = []
    roles = without_rivals(gathering, images, merit)
    gathering.assumed += [sentence for path in roles for sentence in assumed[path]]
    gathering.is_guess = not any(map(merit, roles)) and not gathering.options.given
    tables = [replace(t, role=t.role or role) for path, role in roles.items() for t in found[path]]
    if len(tables) == 1 and not role_in(tables[0].sheet.path.stem):
        return [_split_by_folders(tables[0], gathering)]
    return sorted(tables, key=lambda t: (t.role not in ("train", None), -merit(t.sheet.path)))


def _is_broken(error: InputError, path: Path) -> bool:
    """Whether it is a table with a fault in some line, and not something else altogether."""
    return isinstance(error, AmbiguousDataError) or str(error).startswith(f"{path}, line")


def _images(tables: list[_Table]) -> set[Path]:
    return set().union(*(table.images for table in tables))


def _holds_results(sheet: Sheet) -> bool:
    ours = ({"label", "status"}, {"confidence", "ask"}, {"suggested", "score"})
    return bool(_OF_RESULTS.search(sheet.path.stem)) or any(own <= {*sheet.plain} for own in ours)


def _folder_roles(table: _Table, gathering: Gathering) -> list[Role | None]:
    """For each row, the split of its image's folder, if the images lie in several splits."""
    role = cache(lambda folder: gathering.inventory.role(folder / "_"))
    roles = [role(spot.file.parent) if spot.file else None for spot in table.spots]
    divided = "train" in roles and len(set(roles) - {None}) > 1
    labels = (
        {cell.lower() for cell in table.sheet.column("label")}
        if "label" in table.sheet.columns
        else ()
    )
    return roles if divided and "split" not in table.sheet.columns and "train" not in labels else []


def _split_by_folders(table: _Table, gathering: Gathering) -> _Table:
    if not (roles := _folder_roles(table, gathering)):
        return table
    spots = [s._replace(role=role or "train") for s, role in zip(table.spots, roles, strict=True)]
    return replace(table, spots=spots)


def _warn_of_test_folder(tables: list[_Table], gathering: Gathering) -> None:
    if (
        len(tables) == 1
        and not role_in(gathering.source.stem)
        and _folder_roles(tables[0], gathering)
    ):
        gathering.assume(
            f"{tables[0].sheet.name} has no column 'split', so its images from validation and test "
            "folders count as training images. To keep those splits, open the whole folder."
        )


def _tables_of_file(path: Path, gathering: Gathering) -> Iterator[_Table]:
    """A CSV's one table, or a workbook's sheet of labels, or its sheet for each split."""
    sheets, name = cuts_by_sheet(path, gathering), gathering.inventory.name(path)
    if (given := gathering.options.sheet) and "" not in sheets and given not in sheets:
        raise InputError(f"{path}: has no sheet {given!r}, only {listed(list(sheets))}")
    tables, errors = {}, {}
    for title, cuts in sheets.items():
        try:
            sheet = read_sheet(path, f"{name}, {title}" if len(sheets) > 1 else name, cuts)
            tables[title] = _located(sheet, title, gathering)
        except InputError as error:
            errors[title] = error
    if not tables or given in errors:
        raise errors.get(given or "") or next(iter(errors.values()))
    titles = [title for title, table in tables.items() if table.images] or list(tables)
    by_split = not given and len(titles) > 1 and all(map(role_in, titles))
    if len(sheets) > 1 and not by_split:
        question = f"Which sheet of {name} has the labels?"
        likely = titles[0] if len(titles) == 1 else None
        titles = [gathering.choose("sheet", question, map(Answer, titles), likely)]
    for title in sheets:
        if title in titles:
            yield replace(tables[title], role=role_in(title) if by_split else None)
        else:
            gathering.pass_over(f"the sheet {title!r} of {name}", "not part of this reading")


def _located(sheet: Sheet, title: str, gathering: Gathering) -> _Table:
    own = sheet.path.parent
    # The same place as the inventory's, if it is among its folders.
    above = own.parent if gathering.inventory.root in own.parents else own.resolve().parent
    folders = [own / title] * bool(role_in(title))
    folders += [own, own / "images", own / sheet.path.stem, above]
    locator = Locator(gathering, sheet.path, folders)
    sheet = with_groups_and_splits(with_file_column(sheet, gathering, locator), gathering)
    refuse_too_many(sheet.path, images=len(set(sheet.column("file"))))
    return _Table(sheet, spots_of(sheet, locator))


def _merged(tables: list[_Table], gathering: Gathering) -> tuple[Sheet, list[Spot]]:
    """One sheet with the columns of all, so that every split is understood in the same way."""
    first = tables[0].sheet
    if len(tables) == 1:
        return first, tables[0].spots
    header, rows, spots = list(first.header), [], []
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
        spots += [spot._replace(role=table.role or "train") for spot in table.spots]
    for _, row in rows:
        row += [""] * (len(header) - len(row))
    return replace(first, header=header, rows=rows), spots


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


def _read(sheet: Sheet, spots: list[Spot], gathering: Gathering) -> None:
    boxes = box_columns(sheet)
    used = {sheet.columns.get(purpose) for purpose in ("file", "group", "split")}
    used.update([*boxes.numbers, *boxes.size, sheet.columns.get("difficult")] if boxes else [])
    sequences = [] if gathering.options.label_column else sequence_columns(sheet)
    free = [at for at in range(len(sheet.header)) if at not in used and at not in sequences]
    # A row of totals says nothing of what a column holds.
    rows = [
        row for row, spot in zip(sheet.rows, spots, strict=True) if spot.file and not spot.fault
    ]
    sheet = replace(
        with_label_column(replace(sheet, rows=rows), gathering, free, bool(boxes)), rows=sheet.rows
    )
    used.update([sheet.columns.get("label"), *sequence_columns(sheet)])
    free = [at for at in free if at not in used]
    records = list(records_of(sheet, spots, gathering))
    if boxes and any(boxes.cells(cells) for _, cells in sheet.rows):
        read_boxes(sheet, spots, records, boxes, gathering)
    elif "label" in sheet.columns:
        read_label_column(sheet, records, gathering)
    else:
        used.update(read_tag_columns(sheet, records, free, gathering))
    for at in free:
        if sheet.header[at] and not any(sheet.column(at)):
            gathering.pass_over(f"the column {sheet.header[at]!r} of {sheet.name}", "it is empty")
    rest = [at for at in free if at not in used and any(sheet.column(at))]
    _tell_of_columns(sheet, rest, gathering)


def _tell_of_columns(sheet: Sheet, rest: list[int], gathering: Gathering) -> None:
    plain = sheet.plain
    if headings := [sheet.header[at] for at in rest if plain[at] not in ROW_NUMBERS]:
        what = f"the column{'s' * (len(headings) > 1)} {listed(headings)} of {sheet.name}"
        gathering.pass_over(what, "--label-column and --group-column put a column to use")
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

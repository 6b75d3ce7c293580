"""The tables of a folder or a workbook that hold labels, each with its images and its split."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from llmm_core.data.choices import AmbiguousDataError, Answer
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role, role_in
from llmm_core.data.readers.gathering import Gathering, ReadRequest
from llmm_core.data.readers.inventory import Inventory
from llmm_core.data.readers.locating import Locator
from llmm_core.data.readers.rivals import chosen_files, without_rivals
from llmm_core.data.readers.tables.columns import (
    has_label_heading,
    with_file_column,
    with_groups_and_splits,
)
from llmm_core.data.readers.tables.grids import WORKBOOKS, cuts_by_sheet
from llmm_core.data.readers.tables.records import NamedImage, images_named_in
from llmm_core.data.readers.tables.sheet import Sheet, read_sheet
from llmm_core.errors import InputError
from llmm_core.wording import listed

_TELLING = re.compile("label|box|tag|annot|class|truth", re.IGNORECASE)
_OF_RESULTS = re.compile("submission|predict|verdict|result", re.IGNORECASE)
#: More tables than this in one folder are measurements, or something else that is no labels.
_MOST_TABLES = 20


@dataclass(frozen=True)
class LabelTable:
    sheet: Sheet
    row_images: list[NamedImage]
    #: That of a workbook's sheet.
    role: Role | None = None

    @property
    def images(self) -> set[Path]:
        return {image.file for image in self.row_images if image.file and not image.fault}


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


def tables_of_folder(request: ReadRequest, gathering: Gathering) -> list[LabelTable]:
    found: dict[Path, list[LabelTable]] = {}
    assumed: dict[Path, list[str]] = {}
    for path in chosen_files(gathering, list(request.files)):
        meant = gathering.options.annotations or (_is_telling(path) and path.suffix != ".txt")
        # What is assumed of a table is told only if that table is read in the end.
        gathering.assumed = assumed[path] = []
        try:
            tables = list(tables_of_file(path, gathering))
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


def _images(tables: list[LabelTable]) -> set[Path]:
    return set().union(*(table.images for table in tables))


def _holds_results(sheet: Sheet) -> bool:
    ours = ({"label", "status"}, {"confidence", "ask"}, {"suggested", "score"})
    return bool(_OF_RESULTS.search(sheet.path.stem)) or any(own <= {*sheet.plain} for own in ours)


def _folder_roles(table: LabelTable, gathering: Gathering) -> list[Role | None]:
    """For each row, the split of its image's folder, if the images lie in several splits."""
    role = cache(lambda folder: gathering.inventory.role(folder / "_"))
    roles = [role(image.file.parent) if image.file else None for image in table.row_images]
    divided = "train" in roles and len(set(roles) - {None}) > 1
    labels = (
        {cell.lower() for cell in table.sheet.column("label")}
        if "label" in table.sheet.columns
        else ()
    )
    return roles if divided and "split" not in table.sheet.columns and "train" not in labels else []


def _split_by_folders(table: LabelTable, gathering: Gathering) -> LabelTable:
    if not (roles := _folder_roles(table, gathering)):
        return table
    row_images = [
        image._replace(role=role or "train")
        for image, role in zip(table.row_images, roles, strict=True)
    ]
    return replace(table, row_images=row_images)


def warn_of_test_folder(tables: list[LabelTable], gathering: Gathering) -> None:
    if (
        len(tables) == 1
        and not role_in(gathering.source.stem)
        and _folder_roles(tables[0], gathering)
    ):
        gathering.assume(
            f"{tables[0].sheet.name} has no column 'split', so its images from validation and test "
            "folders count as training images. To keep those splits, open the whole folder."
        )


def tables_of_file(path: Path, gathering: Gathering) -> Iterator[LabelTable]:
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
            gathering.pass_over(
                f"the sheet {title!r} of {name}", "not used for the labels or the images"
            )


def _located(sheet: Sheet, title: str, gathering: Gathering) -> LabelTable:
    own = sheet.path.parent
    # The same place as the inventory's, if it is among its folders.
    above = own.parent if gathering.inventory.root in own.parents else own.resolve().parent
    folders = [own / title] * bool(role_in(title))
    folders += [own, own / "images", own / sheet.path.stem, above, gathering.inventory.root]
    locator = Locator(gathering, sheet.path, folders)
    sheet = with_groups_and_splits(with_file_column(sheet, gathering, locator), gathering)
    refuse_too_many(sheet.path, images=len(set(sheet.column("file"))))
    return LabelTable(sheet, images_named_in(sheet, locator))

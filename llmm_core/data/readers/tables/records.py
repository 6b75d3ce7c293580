"""The rows of a table, each with its image, its split and its group."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from llmm_core.data.names import Role, cell_text, role_of, says_unlabelled
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.locating import Locator
from llmm_core.data.readers.tables.cells import answer, spellings
from llmm_core.data.readers.tables.sequences import (
    ID_HEADINGS,
    PLAIN_HEADINGS,
    joined_groups,
    sequence_names,
)
from llmm_core.data.readers.tables.sheet import Sheet
from llmm_core.errors import InputError


class NamedImage(NamedTuple):
    """What a row names: an image or, with a `fault`, the file that it would be."""

    file: Path | None
    fault: str
    #: That of its table.
    role: Role


class Record(NamedTuple):
    where: str
    cells: list[str]
    file: Path
    role: Role
    group: str | None


def images_named_in(sheet: Sheet, locator: Locator) -> list[NamedImage]:
    names = [cell_text(cell) for cell in sheet.column("file")]
    found = locator.locate(names)
    row_images = {name: NamedImage(file, "", "train") for name, file in found.items()}
    for name in set(names) - set(found):
        row_images[name] = (
            NamedImage(*locator.missing(name), "train") if name else NamedImage(None, "", "train")
        )
    return [row_images[name] for name in names]


def records_of(
    sheet: Sheet, row_images: list[NamedImage], gathering: Gathering
) -> Iterator[Record]:
    """The rows that can be used. The others are rejected."""
    at = sheet.columns.get("split")
    for (where, cells), image, group in zip(sheet.rows, row_images, _groups(sheet), strict=True):
        split = image.role if at is None else cells[at]
        role = role_of(split)
        if image.file is None:
            gathering.reject(sheet.path, f"{where.rpartition(', ')[2]} names no file")
        elif image.fault:
            gathering.reject(image.file, f"{image.fault} ({where})", role or "train")
        elif not split:
            gathering.reject(image.file, f"has no split ({where})")
        elif role:
            yield Record(where, cells, image.file, role, group or None)
        elif says_unlabelled(split):
            gathering.unlabelled.append(image.file)
        else:
            raise fault_at(gathering, where, f"the split {split!r} is not train, val or test")


def fault_at(gathering: Gathering, where: str, cause: str) -> InputError:
    return InputError(f"{gathering.inventory.root / where}: {cause}")


def _groups(sheet: Sheet) -> list[str]:
    """For each row, the name of what it must stay with: its group and its sequences."""
    cells = sheet.column("group") if "group" in sheet.columns else [""] * len(sheet.rows)
    names = spellings(cells, cased=0)
    groups = [names[cell] for cell in cells]
    for column in sequence_columns(sheet):
        groups = joined_groups(groups, sequence_names(sheet, column))
    return groups


def sequence_columns(sheet: Sheet) -> list[int]:
    """Those of ids if there are any. A column `video` of yes and no is a tag."""
    taken = {sheet.columns.get(purpose) for purpose in ("file", "label")}
    headings = ["" if at in taken else heading for at, heading in enumerate(sheet.plain)]
    if ids := [at for at, heading in enumerate(headings) if heading in ID_HEADINGS]:
        return ids
    labels = sheet.column("label") if "label" in sheet.columns else None
    for at in (headings.index(heading) for heading in PLAIN_HEADINGS if heading in headings):
        cells = sheet.column(at)
        if cells != labels and not all(map(answer, cells)):
            return [at]
    return []

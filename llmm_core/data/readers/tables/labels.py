"""Classes and tags: one column of labels, or a column of answers for each tag."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from llmm_core.data.choices import Answer
from llmm_core.data.dataset import Sample
from llmm_core.data.names import Role, says_unlabelled, typed_name
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.tables.cells import UNDECIDED, answer, is_missing, spellings
from llmm_core.data.readers.tables.columns import ROW_NUMBERS
from llmm_core.data.readers.tables.records import Record, fault_at
from llmm_core.data.readers.tables.sheet import Sheet
from llmm_core.errors import InputError

_SEPARATORS = {"semicolon": ";", "bar": "|", "comma": ",", "space": None}
_QUESTION = "Does an image have one class, or several tags?"
_ONE_CLASS = Answer("none", "one class")
_LIST = re.compile(r"\[(.*)\]")
_PLURALS = ("labels", "tags", "classes", "categories", "findinglabels")
_RATERS = re.compile("annotator|rater|labell?er|reviewer|user|worker|expert")
#: If at most this share of the images has rows that disagree, these are slips. From the second
#: share on, they are tags.
_SLIPS, _TAGS = 0.05, 0.2


def read_label_column(sheet: Sheet, records: list[Record], gathering: Gathering) -> None:
    at, difficult = sheet.columns["label"], sheet.columns.get("difficult")
    cells = Counter(sheet.column(at))
    tags_by = _tags_by(sheet, records, gathering)
    parts = {cell: _split(cell, tags_by) for cell in cells}
    names = spellings(part for cell in cells.elements() for part in parts[cell])
    labels = {cell: tuple(sorted({names[part] for part in parts[cell]} - {""})) for cell in cells}
    gathering.labelling = "classes" if tags_by == "none" else "tags"
    tagged: dict[tuple[Path, Role], tuple[str | None, set[str], set[str]]] = {}
    for record in records:
        cell = record.cells[at]
        # Among tags, an empty cell says that there are none, but `NA` says that nobody knows.
        if not labels[cell] and (tags_by == "none" or (cell and is_missing(cell))):
            gathering.reject_unlabelled(record.file, f"has no label ({record.where})", record.role)
        elif tags_by == "none":
            gathering.add(Sample(record.file, labels[cell], group=record.group), record.role)
        else:
            key = record.file, record.role
            _, present, undecided = tagged.setdefault(key, (record.group, set(), set()))
            is_undecided = difficult is not None and answer(record.cells[difficult]) == "1"
            (undecided if is_undecided else present).update(labels[cell])
    for (file, role), (group, present, undecided) in tagged.items():
        gathering.add(Sample(file, tuple(sorted(present)), tuple(sorted(undecided)), group), role)


def _split(cell: str, tags_by: str) -> list[str]:
    if tags_by not in _SEPARATORS or is_missing(cell):
        return [cell]
    if tags_by == "comma" and (inner := _LIST.fullmatch(cell)):
        return [part.strip().strip("'\"") for part in inner[1].split(",")]
    parts = [part.strip() for part in cell.split(_SEPARATORS[tags_by])]
    # Beside other tags, `NA` is a name, as it is with an apostrophe.
    return ["'" + part if part and is_missing(part) else part for part in parts]


def _tags_by(sheet: Sheet, records: list[Record], gathering: Gathering) -> str:
    """What separates the tags of an image, or "none"."""
    cells = {cell for cell in sheet.column("label") if not is_missing(cell)}
    present = [name for name in _SEPARATORS if any(len(_split(c, name)) > 1 for c in cells)]
    answers = [_ONE_CLASS, *(Answer(name, f"tags with a {name} between") for name in present)]
    conflicting, images = _conflicting(sheet, records)
    answers += [Answer("rows", "a row for each tag")] * bool(conflicting)
    if gathering.options.tags_by:
        return str(gathering.choose("tags_by", _QUESTION, answers))
    if joined(cell.removeprefix("'") for cell in cells) or (
        cells and all(cell.endswith(";") for cell in cells)
    ):
        return str(gathering.choose("tags_by", _QUESTION, answers, "semicolon"))
    if cells and all(map(_LIST.fullmatch, cells)):
        return str(gathering.choose("tags_by", _QUESTION, answers, "comma"))
    heading = sheet.plain[sheet.columns["label"]]
    for name in (name for name in present if name != "semicolon"):
        if (sure := _are_tags(cells, name, heading)) is not False:
            example = max(sorted(cells), key=lambda cell: len(_split(cell, name)))
            question = f"{example!r} may be one class or several tags. Which is it?"
            gathering.choose("tags_by", question, answers, name if sure else None)
            gathering.assume(f"{example!r} was read as several tags. If not, add --tags-by none.")
            return name
    if len(conflicting) > 1 and len(conflicting) > _SLIPS * images:
        fact = f"{len(conflicting):,} images have rows with different labels"
        sure = len(conflicting) >= _TAGS * images and not any(map(_RATERS.search, sheet.plain))
        gathering.choose("tags_by", f"{fact}. Are these tags?", answers, "rows" if sure else None)
        gathering.assume(f"{fact}, which were read as tags. If not, add --tags-by none.")
        return "rows"
    if conflicting:
        gathering.assume(
            f"{conflicting[0].file.name} has rows with different labels ({conflicting[0].where}). "
            "If these are tags, add --tags-by rows."
        )
    return str(gathering.choose("tags_by", _QUESTION, answers, "none"))


def _conflicting(sheet: Sheet, records: list[Record]) -> tuple[list[Record], int]:
    """A row of each image whose rows disagree, and the number of all images."""
    at, names = sheet.columns["label"], spellings(sheet.column("label"))
    first: dict[object, str] = {}
    conflicting = {}
    for record in records:
        key, label = (record.file, record.role), names[record.cells[at]]
        if label and first.setdefault(key, label) != label:
            conflicting[key] = record
    return list(conflicting.values()), len(first)


def joined(labels: Iterable[str]) -> str | None:
    """A label such as `cat;dog` that must be several tags, as one of them is met elsewhere too."""
    parts = {label: set(map(str.strip, label.lower().split(";"))) - {""} for label in labels}
    uses = Counter(part for own in parts.values() for part in own)
    several = (label for label, own in parts.items() if len(own) > 1)
    return next((label for label in several if any(uses[p] > 1 for p in parts[label])), None)


def _are_tags(cells: Collection[str], separator: str, heading: str) -> bool | None:
    """`rust scab` is two tags beside `rust` and `scab`, and `red fox` is not. None is doubt."""
    sets = {frozenset(_split(cell.lower(), separator)) - {""} for cell in cells}
    alone = {part for own in sets if len(own) == 1 for part in own}
    several = [own for own in sets if len(own) > 1]
    if not several:
        return False
    composed = sum(own <= alone for own in several)
    uses = Counter(part for own in sets for part in own)
    varied = len({len(own) for own in sets}) > 1
    shared = all(any(uses[part] > 1 for part in own) for own in several)
    # Tags combine freely, so there come to be more combinations than tags.
    combine = varied and len(sets) > len(uses)
    marked = separator == "bar" or all(part.isdecimal() for part in uses)
    is_prose = separator == "space" and heading not in _PLURALS
    if composed == len(several) or (combine and not is_prose) or (marked and shared):
        return True
    suggestive = varied and shared and (heading == "tags" or separator == "comma")
    return None if combine or suggestive or 2 * composed >= len(several) else False


def read_tag_columns(
    sheet: Sheet, records: list[Record], free: list[int], gathering: Gathering
) -> list[int]:
    """Returns the columns that it has read."""
    tags = _tag_columns(sheet, records, free, gathering)
    rows = [{tag: answer(record.cells[at]) for tag, at in tags.items()} for record in records]
    # An apostrophe says that a heading is a tag's, whatever it looks like.
    marked = any(sheet.header[at].startswith("'") for at in tags.values())
    likely = "none" if is_one_hot([row.values() for row in rows]) and not marked else "columns"
    answers = [_ONE_CLASS, Answer("columns", "a column for each tag")]
    one_class = gathering.choose("tags_by", _QUESTION, answers, likely) == "none"
    if one_class and not gathering.options.tags_by:
        gathering.assume(
            f"Every row of {sheet.name} has exactly one 1, so its columns were read as classes. "
            "If they are tags, add --tags-by columns."
        )
    gathering.labelling = "classes" if one_class else "tags"
    gathering.classes = None if one_class else list(tags)
    for record, row in zip(records, rows, strict=True):
        present = tuple(sorted(tag for tag, said in row.items() if said == "1"))
        undecided = tuple(sorted(tag for tag, said in row.items() if said == UNDECIDED))
        if one_class and (len(present) != 1 or says_unlabelled(present[0])):
            reason = f"has {'several labels' if present[1:] else 'no label'} ({record.where})"
            gathering.reject_unlabelled(record.file, reason, record.role)
        else:
            sample = Sample(record.file, present, () if one_class else undecided, record.group)
            gathering.add(sample, record.role)
    return list(tags.values())


def is_one_hot(rows: list[Collection[str | None]]) -> bool:
    return bool(rows) and all(
        len(row) > 1 and Counter(row) == {"1": 1, "0": len(row) - 1} for row in rows
    )


def _tag_columns(
    sheet: Sheet, records: list[Record], free: list[int], gathering: Gathering
) -> dict[str, int]:
    """The columns of answers. Others, such as notes or row numbers, are left."""
    tags: dict[str, int] = {}
    plain = sheet.plain
    for at in (at for at in free if plain[at] not in ROW_NUMBERS or sheet.header[at][:1] == "'"):
        heading = sheet.header[at]
        filled = [record for record in records if record.cells[at]]
        odd = [record for record in filled if not answer(record.cells[at])]
        # -1 means absent to some and unsure to others, so its column is never passed over.
        if not filled or (2 * len(odd) > len(filled) and any(r.cells[at] != "-1" for r in odd)):
            continue
        if odd:
            cause = (
                f"{odd[0].cells[at]!r} under {heading!r} is not 1, 0, or {UNDECIDED} for undecided"
            )
            raise fault_at(gathering, odd[0].where, cause)
        if tags.setdefault(typed_name(heading.removeprefix("'")), at) != at:
            raise InputError(f"{sheet.path}: two columns are called {heading!r}")
    if records and not tags:
        raise InputError(
            f"{sheet.path}: has no column 'label', and no columns of 0 and 1 for tags; "
            "name the labels with --label-column"
        )
    return tags

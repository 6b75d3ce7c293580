"""Which column of a table names the images, and which holds their labels."""

import math
import re
from dataclasses import replace

from llmm_core.data.choices import NO_COLUMN, Answer
from llmm_core.data.names import cell_text, role_of
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.inventory import spread
from llmm_core.data.readers.locating import Locator
from llmm_core.data.readers.tables.cells import answer, is_missing, number
from llmm_core.data.readers.tables.sheet import HEADINGS, Sheet, names_image
from llmm_core.errors import InputError
from llmm_core.wording import listed

ROW_NUMBERS = ("id", "index", "#", "", "unnamed0")
#: These name the labels too, unless the column holds only yes and no, which makes it a tag.
LABEL_HEADINGS = (
    *("tags", "tag", "classes", "categories", "categoryname", "findinglabels", "species"),
    *("breed", "diagnosis", "dx", "choice", "target", "classid", "categoryid", "labelid"),
    *("klasse", "kategorie", "classe", "clase", "etiqueta", "étiquette"),
)
_MEANS_FILE = re.compile(r"file|im(a)?g|photo|pic|name|path|id$|^id")


def with_file_column(sheet: Sheet, gathering: Gathering, locator: Locator) -> Sheet:
    """The first column, among the likeliest, whose cells are found as images."""
    if given := gathering.options.file_column:
        return _with(sheet, "file", sheet.named(given))
    plain = sheet.plain
    names = {at: [cell_text(c[at]) for _, c in spread(sheet.rows, 20)] for at in range(len(plain))}
    headed = [plain.index(heading) for heading in HEADINGS["file"] if heading in plain]
    suffixed = [at for at, cells in names.items() if any(map(names_image, cells))]
    suffixed.sort(key=lambda at: "mask" in plain[at])
    worded = [at for at, heading in enumerate(plain) if _MEANS_FILE.search(heading)]
    worded.sort(key=lambda at: plain[at] in ROW_NUMBERS)
    likely = list(dict.fromkeys(headed + suffixed))
    rest = [at for at in names if at != sheet.columns.get("label") and plain[at]]
    # Row numbers may happen to be the ids of images, so names come first, wherever they lie.
    for columns, least in ((likely, 0.0), (worded, 0.0), (rest, 0.5)):
        for search in (False, True):
            for at in columns:
                if locator.share_found(names[at], search=search) > least:
                    return _with(sheet, "file", at)
        if likely:
            return _with(sheet, "file", likely[0])
    raise InputError(
        f"{sheet.path}: has no header such as 'file,label', and no column whose cells are images"
    )


def _with(sheet: Sheet, purpose: str, at: int | None) -> Sheet:
    """A column that is chosen for one purpose loses any other."""
    columns = {name: own for name, own in sheet.columns.items() if name != purpose and own != at}
    return replace(sheet, columns=columns if at is None else columns | {purpose: at})


def with_groups_and_splits(sheet: Sheet, gathering: Gathering) -> Sheet:
    if given := gathering.options.group_column:
        sheet = _with(sheet, "group", None if given == NO_COLUMN else sheet.named(given))
    at = sheet.columns.get("split")
    # A column such as "set" may hold something else, but "split" is meant.
    if at is not None and (sheet.plain[at] == "split" or any(map(role_of, sheet.column(at)))):
        return sheet
    for at in range(len(sheet.header)):
        if at not in sheet.columns.values() and sheet.rows and role_of(sheet.rows[0][1][at]):
            roles = set(map(role_of, set(sheet.column(at))))
            if "train" in roles and None not in roles and len(roles) > 1:
                return _with(sheet, "split", at)
    return _with(sheet, "split", None)


def has_label_heading(sheet: Sheet) -> bool:
    return "label" in sheet.columns or not set(sheet.plain).isdisjoint(LABEL_HEADINGS)


def with_label_column(sheet: Sheet, gathering: Gathering, free: list[int], boxed: bool) -> Sheet:
    """Among the `free` columns. A table of tags has none, and one of boxes need not."""
    options = gathering.options
    given = NO_COLUMN if options.tags_by == "columns" else options.label_column
    values = {at: {cell for cell in sheet.column(at) if not is_missing(cell)} for at in free}
    free = [at for at in free if values[at]]
    flags = [at for at in free if all(map(answer, values[at]))]
    answers = [Answer(sheet.header[at], listed(sorted(values[at])[:3])) for at in free]
    if boxed or len(flags) > 0:
        answers.append(
            Answer(NO_COLUMN, "one kind of object" if boxed else "a column for each tag")
        )
    likely: str | None
    if given:
        likely = given
    else:
        likely, rivals = (
            _headed(sheet, [at for at in free if at not in flags])
            if "label" in sheet.columns
            else _likely(sheet, {at: values[at] for at in free}, flags, boxed)
        )
        if not likely:
            answers = [each for each in answers if each.value in (*rivals, NO_COLUMN)]
    taken = gathering.choose("label_column", "Which column has the labels?", answers, likely)
    at = None if taken == NO_COLUMN else sheet.named(taken)
    plain_pair = not sheet.has_header and len(free) == 1
    if at is not None and not given and "label" not in sheet.columns and not plain_pair:
        gathering.assume(f"The labels were taken from the column {taken!r} of {sheet.name}.")
    return _with(sheet, "label", at)


def _headed(sheet: Sheet, texts: list[int]) -> tuple[str | None, list[str]]:
    """As `_likely`. Our own heading is sure, but of "class" and "category" either may be meant."""
    own = sheet.columns["label"]
    others = [at for at in texts if sheet.plain[at] in HEADINGS["label"]]
    rivals = [sheet.header[at] for at in others if sheet.column(at) != sheet.column(own)]
    if rivals and sheet.plain[own] != "label":
        return None, [sheet.header[own], *rivals]
    return sheet.header[own], []


def _likely(
    sheet: Sheet, values: dict[int, set[str]], flags: list[int], boxed: bool
) -> tuple[str | None, list[str]]:
    """The heading of the labels, or None and the headings between which to choose."""
    plain, header = sheet.plain, sheet.header
    if len(values) == 1 and (not sheet.has_header or boxed):
        only = next(iter(values))
        if not sheet.has_header or plain[only] in LABEL_HEADINGS:
            return header[only], []
    # `class_id` numbers classes, even if there are only 0 and 1.
    flags = [at for at in flags if not (plain[at] in LABEL_HEADINGS and plain[at].endswith("id"))]
    texts = [at for at in values if at not in flags and plain[at] not in ROW_NUMBERS]
    texts = [at for at in texts if not _is_mistyped_tag(sheet.column(at), alone=not flags)]
    headed = [at for name in LABEL_HEADINGS for at in texts if plain[at] == name]
    repeating = [at for at in texts if 1 < len(values[at]) <= len(sheet.rows) / 2]
    repeating = [at for at in repeating if not _is_measured(values[at]) and _is_filled(sheet, at)]
    if boxed:
        flags = []
    if headed:
        rivals = [] if len(flags) > 1 else [at for at in headed if not plain[at].endswith("id")]
        clear = len(flags) < 2 and len(rivals) < 2
        return header[headed[0]] if clear else None, [header[at] for at in headed]
    if len(flags) > 1 or (not repeating and (flags or boxed or len(texts) != 1)):
        return NO_COLUMN, []
    candidates = repeating or texts
    clear = len(candidates) == 1 and not flags and not boxed
    return header[candidates[0]] if clear else None, [header[at] for at in candidates + flags]


def _is_filled(sheet: Sheet, at: int) -> bool:
    return 2 * sum(map(bool, sheet.column(at))) > len(sheet.rows)


def _is_measured(values: set[str]) -> bool:
    numbers = [number(value) for value in values]
    return all(map(math.isfinite, numbers)) and not all(each.is_integer() for each in numbers)


def _is_mistyped_tag(cells: list[str], alone: bool) -> bool:
    """Whether it holds answers but for a slip. Grades from 0 to 4 are classes."""
    odd = [cell for cell in cells if not answer(cell)]
    if not odd:
        return False
    if set(odd) == {"-1"}:
        return True
    graded = alone and len(odd) > 1 and all(cell.isdecimal() for cell in odd)
    return 2 * len(odd) <= sum(map(bool, cells)) and not graded

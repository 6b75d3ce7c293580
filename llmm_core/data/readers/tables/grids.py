"""The cells of a CSV or a workbook, before anything is known of their meaning."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from llmm_core.data.choices import Answer
from llmm_core.data.limits import MAX_LIST_BYTES
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.text import read_bytes
from llmm_core.errors import InputError

#: The line on which a row starts, and its cells.
Line: TypeAlias = tuple[int, list[str]]
#: One way to cut a file into rows. With True, it gives all of them, and refuses broken quotes.
Cut: TypeAlias = Callable[[bool], Iterator[Line]]

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_INVISIBLE = "\0\x1a\u200b\u200e\u200f\ufeff"
_WESTERN = "cp1252"
#: What Excel saves as 'CSV' and 'Unicode Text' in the languages of Windows, and on old Macs.
_ENCODINGS = (
    *("utf_16", "utf_16_le", "utf_16_be", _WESTERN, "cp1250", "cp1251", "cp932", "gb18030"),
    *("cp949", "cp950", "cp1253", "cp1254", "mac_roman"),
)


def cuts_by_sheet(path: Path, gathering: Gathering) -> dict[str, dict[str, Cut]]:
    """For each sheet, the ways to cut it, by delimiter. A CSV is one sheet without a name."""
    if path.suffix.lower() in WORKBOOKS:
        return {name: {"": partial(_kept, rows)} for name, rows in _workbook(path).items()}
    text = _text(path, gathering)
    return {"": {delimiter: partial(_rows, path, text, delimiter) for delimiter in ",;\t| "}}


def _text(path: Path, gathering: Gathering) -> str:
    contents, given = read_bytes(path), gathering.options.encoding
    try:
        text = contents.decode(given or "utf-8").removeprefix("\ufeff")
        if "\0" not in text[:4]:
            return text
    except LookupError:
        raise InputError(f"--encoding: {given!r} is not the name of an encoding") from None
    except UnicodeError:
        if given or contents.startswith(codecs.BOM_UTF8):
            raise InputError(f"{path}: is not {given or 'UTF-8'} text throughout") from None
    from charset_normalizer import from_bytes

    matches = from_bytes(contents, cp_isolation=list(_ENCODINGS))
    texts = {name: str(match) for match in matches for name in match.could_be_from_charset}
    if not texts:
        raise InputError(f"{path}: is not text in a known encoding; save it as 'CSV UTF-8'")
    if matches[0].encoding.startswith("utf"):
        return str(matches[0])
    # A few short names cannot tell code pages apart, so the user is shown how they come out.
    ordered = sorted(texts, key=lambda name: name != _WESTERN)
    answers = {_example(texts[name]): name for name in reversed(ordered)}
    taken = gathering.choose(
        "encoding",
        f"{path.name} is not saved as UTF-8. Which spelling is right?",
        [Answer(name, example) for example, name in reversed(answers.items())],
        ordered[0] if _WESTERN in texts or len(answers) == 1 else None,
    )
    gathering.assume(
        f"{path.name} is not UTF-8, and was read as {taken}: {_example(texts[taken])}. "
        "If that is misspelt, add --encoding."
    )
    return texts[taken]


def _example(text: str) -> str:
    words = dict.fromkeys(w for w in re.split(r'[,;\t\r\n"/]', text[:100_000]) if not w.isascii())
    return ", ".join(word[:30] for word in list(words)[:2])


def _rows(path: Path, text: str, delimiter: str, whole: bool) -> Iterator[Line]:
    lines = io.StringIO((text if whole else text[:200_000]) + "\n", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip().strip(_INVISIBLE) for cell in raw]
            # An open quote would silently swallow the rows below it.
            if whole and reader.line_num > line and raw[-1].endswith(("\n", "\r")):
                raise csv.Error("a quote is never closed")
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if whole:
            raise InputError(f"{path}, line {line}: {error}") from None


def _kept(rows: list[Line], _whole: bool) -> Iterator[Line]:
    return ((line, list(cells)) for line, cells in rows)


def _workbook(path: Path) -> dict[str, list[Line]]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = {}
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_LIST_BYTES // 10**6} MB")
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                first = sheet.start[0] + 1 if sheet.start else 1
                rows = enumerate(([*map(_shown, row)] for row in sheet.to_python()), first)
                sheets[name] = [(line, cells) for line, cells in rows if any(cells)]
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from None
    return {name: rows for name, rows in sheets.items() if rows} or {"": []}


def _shown(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip().strip(_INVISIBLE)

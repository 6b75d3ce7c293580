"""What one cell of a table says: a name, an answer, a number, or nothing."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from llmm_core.data.names import cell_text, typed_name

UNDECIDED = "?"
_ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "y", "x", "✓", "✔", "wahr", "vrai", "verdadero"), "1"),
    **dict.fromkeys(("0", "false", "no", "n", "", "falsch", "faux", "falso"), "0"),
    UNDECIDED: UNDECIDED,
}
#: Excel's, in any language, and LibreOffice's.
_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][^\sa-z]*[!?]|#(N/[ADB]|NV|Н/Д|I/T|SAKNAS|GETTING_DATA|#+)|Err:\d{3}"
)
#: What R, pandas and databases write for a value that is not there.
_NOT_AVAILABLE = ("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N")


def is_missing(cell: str) -> bool:
    return not cell or cell in _NOT_AVAILABLE or bool(_ERROR.fullmatch(cell))


def spellings(cells: Iterable[str], cased: int = 2) -> dict[str, str]:
    """The name for each cell: its commonest spelling, or nothing for a missing value.

    `Cat` among `cat` is a slip, and so is `7.0` among `7`. But `A` and `a` are two letters, so
    case counts in names no longer than `cased`.
    """
    counts = Counter(cells)
    others = [cell for cell in counts if not is_missing(cell)]
    # Among `EU` and `AS`, `NA` is North America.
    among_codes = len(others) > 1 and all(re.fullmatch("[A-Z]{2}", cell) for cell in others)
    commonest: dict[str, str] = {}
    names = {}
    for cell in sorted(counts, key=lambda cell: (counts[cell], cell), reverse=True):
        text = (
            cell[1:] if cell[:1] == "'" and cell[1:] and is_missing(cell[1:]) else cell_text(cell)
        )
        name = "" if is_missing(cell) and not (among_codes and cell == "NA") else typed_name(text)
        plain = re.sub(r"^(-?\d+)\.0$", r"\1", name.lower() if len(name) > cased else name)
        names[cell] = commonest.setdefault(plain, name)
    return names


@lru_cache(256)
def answer(cell: str) -> str | None:
    """1, 0 or ?, however it is spelt, or None."""
    if known := _ANSWERS.get(cell.lower()):
        return known
    return UNDECIDED if is_missing(cell) else _ANSWERS.get(f"{number(cell):g}")


def number(cell: str, decimal_commas: bool = False) -> float:
    """With a decimal point or comma. NaN for anything else, and for what may be thousands."""
    if ("," in cell or decimal_commas) and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell):
        return math.nan
    try:
        return float(cell.removeprefix("'").replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan

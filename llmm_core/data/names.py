"""Users' names as classes, spreadsheet cells and folders, in which they stay plain text."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["train", "validation", "test"]

_ROLE = re.compile(
    r"(?:(?P<train>train(?:ing|val)?)|(?P<validation>val(?:id(?:ate|ation)?)?|dev)"
    r"|(?P<test>test(?:ing)?))(?:[ _-]?(?:set|data|dataset|images))?",
    re.IGNORECASE,
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ", "'")
_NOT_IN_FOLDERS = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_FOLDER_BYTES = 120


def class_name(text: str) -> str:
    """One spelling for a name, whichever system wrote its accents."""
    return unicodedata.normalize("NFC", text.strip())


def plain_name(text: str) -> str:
    """`class_name`, with single spaces."""
    return class_name(" ".join(text.split()))


def spelled_like(name: str, known: Iterable[str]) -> str:
    """The one of the `known` names that reads like `name`, or else `name`."""
    plain = plain_name(name)
    return next((other for other in known if plain_name(other) == plain), name)


def role_of(name: str) -> Role | None:
    """What a folder or a cell such as `Training` or `val` says about its images."""
    match = _ROLE.fullmatch(name.strip())
    if not match:
        return None
    return "train" if match["train"] else "test" if match["test"] else "validation"


def spreadsheet_text(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet runs as a formula. `cell_text` undoes it."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def cell_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """A folder name for each of `names`: one level deep, valid and distinct on every system."""
    safe = {name: _safe_folder_name(name) for name in names}
    taken: set[str] = set()
    folders = {}
    # Names that need no change have the first choice.
    for name in sorted(safe, key=lambda name: (safe[name] != name, name)):
        folder, copy = safe[name], 1
        while folder.upper().casefold() in taken:
            copy += 1
            folder = f"{safe[name]} ({copy})"
        taken.add(folder.upper().casefold())
        folders[name] = folder
    return {name: folders[name] for name in safe}


def _safe_folder_name(name: str) -> str:
    short = unicodedata.normalize("NFC", name).encode(errors="replace")[:_FOLDER_BYTES]
    safe = _NOT_IN_FOLDERS.sub("_", short.decode(errors="ignore"))
    return "_" + safe if not safe or _DEVICE.match(safe) else safe

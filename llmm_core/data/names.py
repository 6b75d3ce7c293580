"""Users' names as classes, spreadsheet cells and folders, in which they stay plain text."""

import csv
import io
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
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_UNLABELLED = re.compile(
    r"(un|not?)labell?(ed|s)?|unsorted|unclassified|to(be)?(predict|classif|label|sort)[a-z]*"
)
#: Words for folders that say what kind of file is inside, and nothing of what it shows.
_CONTAINER = re.compile(
    r"(jpe?g|png)?(images?|imgs?|photos|pictures)|data(set)?|files|labels?|ann(s|otations?)?"
    r"|xmls?|jsons?|txts?"
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ", "'")
_NOT_IN_FOLDERS = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_FOLDER_BYTES = 120


def class_name(text: str) -> str:
    """One spelling for a name, whichever system wrote its accents."""
    return unicodedata.normalize("NFC", text.strip())


def typed_name(text: str) -> str:
    """`class_name` of a name that was typed or pasted, where a no-break space is a space."""
    return class_name(re.sub(r"[^\S\t\r\n]", " ", text))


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


def words_of(name: str) -> list[str]:
    """In lower case, without numbers: `segTrain_2017` has `seg` and `train`."""
    return [word.lower() for word in _WORD.findall(name)]


def role_in(name: str) -> Role | None:
    """The one role among the words of a name such as `seg_train` or `val2017`."""
    roles = {role for word in words_of(name) if (role := role_of(word))}
    return role_of(name) or (roles.pop() if len(roles) == 1 else None)


def says_unlabelled(name: str) -> bool:
    words = [word for word in words_of(name) if not _CONTAINER.fullmatch(word) or "label" in word]
    return bool(_UNLABELLED.fullmatch("".join(words)))


def is_container(name: str) -> bool:
    """Whether a folder's name is such as `images` or `Annotations`."""
    return bool(_CONTAINER.fullmatch(name.lower()))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def spreadsheet_bytes(text: str) -> bytes:
    """A CSV in UTF-8. Without a byte-order mark, Excel garbles whatever is not ASCII."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="backslashreplace")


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

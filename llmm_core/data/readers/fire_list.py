"""FIRE's file lists: images, their class numbers or tags, and where their features lie."""

from dataclasses import dataclass, field
from pathlib import Path

from llmm_core.atomic import replacing
from llmm_core.data.dataset import Sample
from llmm_core.data.images.finding import listed_file
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import class_name
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.text import read_bytes, read_text
from llmm_core.errors import InputError

MAGIC = "FIRE_filelist"
_SWITCHES = ("classes", "descriptions", "featuredirectories")
_UNUSED = ("largefeaturefiles", "largebinaryfeaturefiles", "t2bpath")


@dataclass(frozen=True, slots=True)
class FireEntry:
    name: str
    class_number: int = 0
    tags: tuple[str, ...] = ()
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class FireList:
    #: The folder that the entries' names start from.
    path: Path
    entries: tuple[FireEntry, ...] = field(repr=False)
    #: One a feature type, without the leading dot.
    suffixes: tuple[str, ...] = ()
    featuredirectories: bool = False
    classes: bool = True

    def feature_file(self, entry: FireEntry, suffix: str) -> Path:
        if self.featuredirectories:
            return listed_file(self.path / suffix, f"{entry.name.lstrip('/')}.{suffix}")[0]
        return listed_file(self.path, f"{entry.name}.{suffix}")[0]


def is_fire_list(text: str) -> bool:
    return text[:200].lstrip().lower().startswith(MAGIC.lower())


def read_fire_list(path: Path | str) -> FireList:
    """Read a list, plain or gzipped. Neither its images nor its features need exist."""
    path = Path(path)
    text = read_text(path)
    if not is_fire_list(text):
        raise InputError(f"{path}: is not a FIRE list, whose first line is {MAGIC}")
    switches = dict.fromkeys(_SWITCHES, False)
    base, suffixes, files = path.parent, [], []
    for number, line in enumerate(text.splitlines(), 1):
        keyword, *words = line.split() or ["#"]
        keyword = keyword.lower()
        if keyword.startswith("#") or keyword in (MAGIC.lower(), *_UNUSED):
            continue
        if keyword not in ("file", "suffix", "path", *_SWITCHES):
            raise InputError(f"{path}, line {number}: {keyword[:40]!r} is not a keyword of a list")
        if not words:
            raise InputError(f"{path}, line {number}: {keyword!r} needs a value")
        if keyword == "file":
            files.append((number, words))
            refuse_too_many(path, images=len(files))
        elif keyword == "suffix":
            suffixes.append(words[0].removeprefix("."))
        elif keyword == "path":
            base = _base_folder(line.split(maxsplit=1)[1].strip().replace("\\", "/"), path.parent)
        else:
            switches[keyword] = words[0].lower() in ("yes", "true")
    entries = tuple(_entry(path, number, words, switches) for number, words in files)
    return FireList(
        base, entries, tuple(suffixes), switches["featuredirectories"], switches["classes"]
    )


def _base_folder(value: str, beside: Path) -> Path:
    if value == "this" or value.startswith("this+"):
        return beside / value[len("this+") :].lstrip("/")
    # FIRE starts from the working folder, which means nothing in a window.
    return beside / value if not Path(value).is_dir() and (beside / value).is_dir() else Path(value)


def _entry(path: Path, line: int, words: list[str], switches: dict[str, bool]) -> FireEntry:
    name, *rest = words
    number = 0
    if switches["classes"]:
        if not rest or not rest[0].isdecimal() or len(rest[0]) > 9:
            raise InputError(
                f"{path}, line {line}: a class number must follow the name, which has no spaces"
            )
        number = int(rest.pop(0))
    if rest and not switches["descriptions"] and not rest[0].startswith("#"):
        needs = "descriptions yes" if switches["classes"] else "classes yes"
        raise InputError(f"{path}, line {line}: {rest[0]!r} means nothing without '{needs}'")
    return FireEntry(name, number, tuple(rest) if switches["descriptions"] else (), line)


def write_fire_list(listing: FireList, path: Path) -> None:
    """Write `listing` so that it can move together with a folder at or below its own."""
    words = [*listing.suffixes, *(w for e in listing.entries for w in (e.name, *e.tags))]
    for word in words:
        if word.split() != [word]:
            raise InputError(f"{path}: a FIRE list cannot hold {word!r}: its names have no spaces")
    base, beside = listing.path.absolute(), path.absolute().parent
    place = base.as_posix()
    if base.is_relative_to(beside):
        place = "this" if base == beside else f"this+{base.relative_to(beside).as_posix()}"
    states = listing.classes, any(e.tags for e in listing.entries), listing.featuredirectories
    lines = [MAGIC]
    lines += [f"{name} {'yes' if on else 'no'}" for name, on in zip(_SWITCHES, states, strict=True)]
    lines += [f"path {place}", *(f"suffix {suffix}" for suffix in listing.suffixes)]
    for entry in listing.entries:
        number = [str(entry.class_number)] if listing.classes else []
        lines.append(" ".join(["file", entry.name, *number, *entry.tags]))
    with replacing(path) as file:
        file.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


def read_fire_data(request: ReadRequest) -> Gathering:
    """The images of a list. Classes are named by their numbers; without any, tags are used."""
    path = request.source
    listing = read_fire_list(path)
    tagged = not listing.classes and any(entry.tags for entry in listing.entries)
    gathering = Gathering(request, "tags" if tagged else "classes")
    numbers = set()
    for entry in listing.entries:
        file, exists = listed_file(listing.path, entry.name)
        if exists:
            numbers.add(entry.class_number)
            tags = sorted(set(map(class_name, entry.tags)))
            gathering.add(Sample(file, tuple(tags) if tagged else (str(entry.class_number),)))
        else:
            gathering.reject(file, f"no such file ({path.name}, line {entry.line})")
    if not tagged:
        gathering.classes = [str(number) for number in sorted(numbers)]
    return gathering


def _root_of(file: Path) -> Path | None:
    start = read_bytes(file, at_most=200).decode("utf-8-sig", errors="replace")
    return file.parent if is_fire_list(start) else None


FIRE = Format("fire", "a FIRE list", read_fire_data, root_of=_root_of)

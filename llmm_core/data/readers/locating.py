"""Finding the images that a table or list names, however it spells them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from llmm_core.data.choices import Answer
from llmm_core.data.images.finding import IMAGE_SUFFIXES, is_file, list_folder, listed_file
from llmm_core.data.names import Role, is_container, role_in
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.inventory import paths_in, spread, stem
from llmm_core.errors import InputError
from llmm_core.wording import counted

_SAMPLED = 20
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]|\w+://")


def data_root(annotation: Path) -> Path:
    """The folder of the data that one annotation file belongs to."""
    own = annotation.parent
    in_own_folder = is_container(own.absolute().name) and not list_folder(own)[0].images
    is_for_labels = own.absolute().name.lower().startswith(("ann", "label"))
    return (
        (own.parent if own.name else own.absolute().parent)
        if in_own_folder and is_for_labels
        else own
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _id(name: str) -> str:
    """What stays of a name without extension, case, and the zeros that a spreadsheet drops."""
    name = _folded(name)
    name = stem(name) if name[name.rfind(".") :] in IMAGE_SUFFIXES else name
    number = name.removesuffix(".0")
    return number.lstrip("0") if number.isdecimal() else name


class _Names:
    """Files by their exact names, then in any case, then by their ids."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._folded, self._stems, self._ids = (defaultdict(list) for _ in range(3))
        for file in files:
            self._folded[_folded(file.name)].append(file)
            self._stems[_folded(file.stem)].append(file)
            self._ids[_id(file.name)].append(file)

    def like(self, name: str, *, any_suffix: bool) -> list[Path]:
        folded = _folded(name)
        found = self._folded.get(folded) or self._stems.get(folded)
        has_suffix = folded[folded.rfind(".") :] in IMAGE_SUFFIXES
        return found or (self._ids.get(_id(name), []) if any_suffix or not has_suffix else [])


class Locator:
    """Names start from the first of `folders` that has them, and are otherwise searched for."""

    def __init__(self, gathering: Gathering, annotation: Path, folders: Sequence[Path]) -> None:
        self._gathering, self._inventory = gathering, gathering.inventory
        self._annotation, self._folders = annotation, list(dict.fromkeys(folders))
        self._role: Role | None = role_in(annotation.stem) or self._inventory.role(annotation)
        self._listings: dict[tuple[Path, str], dict[str, Path]] = {}
        self._loose: dict[tuple[Path, str], _Names] = {}
        self._chosen: Path | None = None
        if given := gathering.options.image_folder:
            places = (self._inventory.root / given, annotation.parent / given, Path(given))
            self._chosen = next((place for place in places if place.is_dir()), None)
            if not self._chosen:
                raise InputError(f"{given}: no such folder, for --image-folder")
            self._folders = [self._chosen]
        #: Where the names start from, as far as is known.
        self.folder = self._folders[0]

    def share_found(self, names: Sequence[str], *, search: bool) -> float:
        """Of a sample of `names`, the share that are images, each another."""
        names = spread([name for name in names if name], _SAMPLED)
        if start := self._start(names):
            found = {self._in(start, name) for name in names}
        else:
            found = {files[0] for name in names if search and (files := self._anywhere(name))}
        return len(found - {None}) / max(1, len(names))

    def locate(self, names: Sequence[str]) -> dict[str, Path]:
        """The files of those `names` that can be found."""
        start = self._start(spread([name for name in names if name], _SAMPLED))
        self.folder = start or self.folder
        plain = self._listing(self.folder, "")
        found = {name: plain[name] for name in names if name in plain}
        if len(found) == len(names):
            return found
        missing = []
        for name in dict.fromkeys(names):
            if name and name not in found:
                if file := self._in(self.folder, name):
                    found[name] = file
                else:
                    missing.append(name)
        # One name that is missing is no reason to take a namesake from elsewhere.
        elsewhere = not start or len(missing) > len(found) / 4
        sought = [name for name in missing if elsewhere or _ABSOLUTE.match(name)]
        return found | self._search(sought, set(found.values())) if sought else found

    def missing(self, name: str) -> tuple[Path, str]:
        """The file that a name which was not found stands for, and what is wrong."""
        file = self.folder / name.replace("\\", "/")
        rivals = self._anywhere(name) if "_everything" in vars(self) else []
        if len(rivals) > 1:
            return file, "could be " + " or ".join(map(self._inventory.name, rivals[:2]))
        return file, "no such file"

    def _start(self, names: Sequence[str]) -> Path | None:
        for folder in self._folders:
            if any(listed_file(folder, name)[1] for name in names):
                return folder
        return next((f for f in self._folders if any(self._in(f, name) for name in names)), None)

    def _listing(self, folder: Path, inner: str) -> dict[str, Path]:
        if (folder, inner) not in self._listings:
            path = folder / inner
            known = self._inventory.listed(path)
            files = known.images if known else paths_in(path, list_folder(path)[0].images)
            self._listings[folder, inner] = files
        return self._listings[folder, inner]

    def _in(self, folder: Path, name: str) -> Path | None:
        inner, slash, last = name.replace("\\", "/").rpartition("/")
        listing = self._listing(folder, inner + slash)
        if last in listing:
            return listing[last]
        if (folder, inner) not in self._loose:
            self._loose[folder, inner] = _Names(list(listing.values()))
        file, exists = listed_file(folder, name)
        if exists:
            return file
        files = self._loose[folder, inner].like(last, any_suffix=False)
        return files[0] if len(files) == 1 and is_file(files[0]) else None

    @cached_property
    def _everything(self) -> _Names:
        inventory = type(self._inventory)(self._chosen) if self._chosen else self._inventory
        return _Names(list(inventory.images))

    def _anywhere(self, name: str) -> list[Path]:
        """The images so called whose folders are most like those in `name`."""
        *folders, last = name.replace("\\", "/").split("/")
        files = self._everything.like(last, any_suffix=True)
        ranks = [(_likeness(folders, file), self._is_near(file)) for file in files]
        return [file for file, rank in zip(files, ranks, strict=True) if rank == max(ranks)]

    def _is_near(self, file: Path) -> tuple[bool, bool]:
        """Whether it lies in the split of the annotation, and below its folder."""
        role = self._inventory.role(file)
        return role == (self._role or "train"), self._annotation.parent in file.parents

    def _search(self, names: list[str], taken: set[Path]) -> dict[str, Path]:
        candidates = {name: self._anywhere(name) for name in names}
        ambiguous = [files for files in candidates.values() if len(files) > 1]
        folders = Counter(
            self._inventory.name(file.parent) for files in ambiguous for file in files
        )
        if 2 * len(ambiguous) > len(names) and len(folders) > 1 and not self._chosen:
            question = f"Several folders have the images that {self._annotation.name} names."
            answers = [Answer(folder) for folder, _ in folders.most_common()]
            self._gathering.choose("image_folder", f"{question} Which is meant?", answers)
        claims = defaultdict(list)
        for name, files in candidates.items():
            if len(files) == 1 and files[0] not in taken:
                folders_named = name.replace("\\", "/").split("/")[:-1]
                claims[files[0]].append((_likeness(folders_named, files[0]), name))
        # If `cat/1.jpg` is gone, `dog/1.jpg` does not stand in for it.
        ranked = {file: sorted(rivals, reverse=True) for file, rivals in claims.items()}
        found = {
            best[1]: file
            for file, (best, *rest) in ranked.items()
            if not rest or rest[0][0] < best[0]
        }
        if found:
            name, file = next(iter(found.items()))
            self._gathering.assume(
                f"{counted(len(found), 'image')} that {self._annotation.name} names had to be "
                f"searched for: {name} was taken to be {self._inventory.name(file)}."
            )
        return found


def _likeness(folders: Sequence[str], file: Path) -> int:
    """How many of the innermost folders agree."""
    pairs = zip(reversed(folders), reversed(file.parts[:-1]), strict=False)
    return len(list(takewhile(lambda pair: _folded(pair[0]) == _folded(pair[1]), pairs)))

"""Everything below a folder, listed once for all readers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from llmm_core.data.images.finding import FolderListing, is_file, walk
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role, role_in
from llmm_core.data.readers.annotations.collector import without_collector
from llmm_core.data.readers.masks import find_masks

#: The folders on the way from the top to a file.
Trail: TypeAlias = tuple[str, ...]

_OPENING_BYTES = 1 << 16
_SAMPLED = 8


@dataclass(frozen=True)
class Folder:
    path: Path
    trail: Trail
    #: By name, in order. Masks are not among them.
    images: dict[str, Path]
    masks: dict[str, Path]
    others: list[str]
    has_folders: bool
    is_closed: bool


class Inventory:
    """Nothing is listed until it is asked for, as a table may lie in a large folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._depth = len(root.parts)

    @cached_property
    @without_collector
    def folders(self) -> dict[Path, Folder]:
        listings: list[FolderListing] = []
        count = 0
        for listing in walk(self.root):
            listings.append(listing)
            count += len(listing.images)
            refuse_too_many(self.root, images=count)
        masks = find_masks(listings)
        return {each.folder: self._folder(each, masks.get(each.folder, [])) for each in listings}

    def _folder(self, listing: FolderListing, mask_names: list[str]) -> Folder:
        path = listing.folder
        images = paths_in(path, listing.images)
        masks = {name: images.pop(name) for name in mask_names}
        trail = path.parts[self._depth :]
        return Folder(
            path, trail, images, masks, listing.others, listing.has_folders, listing.is_closed
        )

    def listed(self, path: Path) -> Folder | None:
        """That folder, if it has been listed already."""
        return self.folders.get(path) if "folders" in vars(self) else None

    @property
    def images(self) -> Iterator[Path]:
        return (file for folder in self.folders.values() for file in folder.images.values())

    @cached_property
    def by_stem(self) -> dict[str, list[Path]]:
        images = defaultdict(list)
        for folder in self.folders.values():
            for name, file in folder.images.items():
                images[stem(name)].append(file)
        return dict(images)

    def files(self, *suffixes: str) -> list[Path]:
        """Those that are no images, and whose names end so in any case."""
        return [file for folder in self.folders.values() for file in _ending(folder, suffixes)]

    def sidecars(self, suffix: str, fits: Callable[[bytes], object]) -> list[Path]:
        """All files with `suffix` in those folders where the opening of some of them `fits`."""
        found = []
        for folder in self.folders.values():
            files = _ending(folder, (suffix,))
            if any(fits(opening(file)) for file in spread(files, _SAMPLED)):
                found += files
        return found

    def trail(self, file: Path) -> Trail:
        inside = file.parts[: self._depth] == self.root.parts
        return file.parts[self._depth : -1] if inside else ()

    def name(self, path: Path) -> str:
        """What messages call a file or folder."""
        if path != self.root and path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return path.absolute().name

    def role(self, file: Path) -> Role | None:
        """By the innermost of its folders that is named for a split."""
        folder = self.listed(file.parent)
        return self._roles[folder.trail] if folder else role_along(self.trail(file))

    @cached_property
    def _roles(self) -> dict[Trail, Role | None]:
        return {folder.trail: role_along(folder.trail) for folder in self.folders.values()}


def role_along(trail: Trail) -> Role | None:
    return next(filter(None, map(role_in, reversed(trail))), None)


def paths_in(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    return {name: folder / name for name in names}


def _ending(folder: Folder, suffixes: tuple[str, ...]) -> list[Path]:
    return [folder.path / name for name in folder.others if name.lower().endswith(suffixes)]


def stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def spread(items: list, count: int) -> list:
    """At most `count` of `items`, from all over."""
    return items[:: len(items) // count + 1]


def opening(file: Path) -> bytes:
    """The first bytes, by which a format knows its files."""
    if is_file(file):
        with suppress(OSError), file.open("rb") as stream:
            return stream.read(_OPENING_BYTES)
    return b""

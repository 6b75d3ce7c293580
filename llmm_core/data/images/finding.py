"""Finding image files: below folders, and by the names that lists give them."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from llmm_core.data.images.formats import START_BYTES, starts_like_a_picture, unsupported_by_name
from llmm_core.errors import InputError

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".gif", ".bmp", ".tif", ".tiff"}
    | {".webp", ".avif", ".heic", ".heif", ".hif", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm"}
    | {".jp2", ".j2k", ".tga", ".btf", ".tf8", ".lsm", ".stk", ".dcm", ".dicom", ".ima"}
)
VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"})
_SYSTEM_FOLDERS = frozenset(
    {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"}
)


def find_images(paths: Iterable[Path | str], videos: bool = False) -> Iterator[Path]:
    """The image files below `paths`, by name within each folder. A named file is always given.

    So is a folder that cannot be listed, which makes reading it report the fact. With
    `videos`, a folder's videos follow its images.
    """
    for path in map(Path, paths):
        if os.path.isdir(path):  # noqa: PTH112
            yield from _below(path, videos)
        else:
            yield path


def batch_images(
    paths: Sequence[Path],
    table: Path | None,
    skip: Callable[[Path], bool] = lambda _: False,
    videos: bool = False,
) -> Iterator[Path]:
    """`find_images` for a batch, which needs some, and must not write its `table` over one."""
    for path in paths:
        if not os.path.lexists(path):
            raise InputError(f"{path}: no such file or folder")
    file = None
    for file in filterfalse(skip, find_images(paths, videos)):
        if table and file.name.casefold() == table.name.casefold() and same_file(file, table):
            raise InputError(f"{table}: is one of the images; choose another name for the table")
        yield file
    if file is None:
        passed_over = not videos and any(map(is_video, find_images(paths, videos=True)))
        remedy = "; to read the videos there, add --every SECONDS" * passed_over
        raise InputError(f"{', '.join(map(str, paths[:3]))}: no image files were found{remedy}")


class FolderListing(NamedTuple):
    """The names of the files in one folder, in order."""

    folder: Path
    images: list[str]
    others: list[str]
    has_folders: bool = False
    is_closed: bool = False


def _below(root: Path, videos: bool) -> Iterator[Path]:
    for listing in walk(root):
        if listing.is_closed:
            yield listing.folder
        yield from (listing.folder / name for name in listing.images)
        if videos:
            yield from filter(is_video, map(listing.folder.joinpath, listing.others))


def walk(root: Path) -> Iterator[FolderListing]:
    """`root` and each folder below it, by name, without hidden files and systems' clutter."""
    top = root.resolve()
    followed: set[Path] = set()
    # Each folder waits with the real places of those above it: a link to one of them is a loop.
    waiting = [(root, frozenset(top.parents))]
    while waiting:
        folder, above = waiting.pop()
        place = folder.resolve()
        if place in above:
            continue
        listing, subfolders = list_folder(folder)
        yield listing
        for subfolder in reversed(subfolders):
            if subfolder.is_symlink():
                # Among images, a link to elsewhere in the data would lend its images a wrong class.
                stray = listing.images and subfolder.resolve().is_relative_to(top)
                if stray or place / subfolder.name in followed:
                    continue
                followed.add(place / subfolder.name)
            waiting.append((subfolder, above | {place}))


def list_folder(folder: Path) -> tuple[FolderListing, list[Path]]:
    """The files of one folder, and its subfolders."""
    files: list[str] = []
    inner: list[str] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                (inner if _is_folder(entry) else files).append(entry.name)
    except (OSError, ValueError):
        return FolderListing(folder, [], [], is_closed=True), []
    subfolders = [folder / name for name in sorted(inner) if not _is_clutter(name)]
    listing = FolderListing(folder, [], [], bool(subfolders))
    for name in sorted(files):
        if name[0] != ".":
            # Most names settle it, and making a path of each takes longer than the listing.
            is_image = name[name.rfind(".") :] in IMAGE_SUFFIXES or _is_image(folder / name)
            (listing.images if is_image else listing.others).append(name)
    return listing, subfolders


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _is_image(path: Path) -> bool:
    suffix = path.suffix.lower()
    # Pictures that we cannot decode are found too, so that they are reported and not missed.
    if suffix in IMAGE_SUFFIXES or unsupported_by_name(path.name):
        return True
    if suffix[1:].isalpha() or path.name == "DICOMDIR" or not is_file(path):
        return False
    try:
        with path.open("rb") as file:
            return starts_like_a_picture(file.read(START_BYTES))
    except OSError:
        return False


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not os.path.isdir(path)  # noqa: PTH112


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, also false for a name that is too long or a closed folder."""
    return os.path.isfile(path)  # noqa: PTH113


def same_file(one: Path, other: Path) -> bool:
    """Whether both exist and are one, through any link or in any case that the system ignores."""
    try:
        return one.samefile(other)
    except OSError:
        return False


def listed_file(folder: Path, name: str) -> tuple[Path, bool]:
    """The file that a list from any system calls `name`, and whether it exists."""
    if is_file(path := folder / name):
        return path, True
    name = name.replace("\\", "/")
    # macOS stores accents apart from their letters.
    for spelling in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
        if is_file(path := folder / spelling):
            return path, True
    return folder / name, False

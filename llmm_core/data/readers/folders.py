"""Labels from the names of folders."""

from itertools import islice
from pathlib import Path
from typing import TypeAlias

from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.finding import find_images
from llmm_core.data.limits import MAX_IMAGES, refuse_too_many
from llmm_core.data.names import Role, class_name, role_of
from llmm_core.data.readers.gathering import Gathering

#: The folders on the way from the top to a file.
Trail: TypeAlias = tuple[str, ...]


def read_folders(root: Path, group_by_subfolder: bool) -> dict[Role, Dataset]:
    """Class folders, with or without folders for the splits above or directly below them."""
    files = list(islice(find_images([root]), MAX_IMAGES + 1))
    refuse_too_many(root, images=len(files))
    depth = len(root.parts)
    trails = [file.parts[depth:-1] for file in files]
    distinct = set(trails)
    wrappers = _wrappers(distinct, group_by_subfolder)
    inner = {trail[wrappers:] for trail in distinct}
    places = {trail: (_role(trail, None), trail) for trail in inner}
    if (level := _split_level(inner)) is not None:
        places = {t: (_role(t, level), t[:level] + t[level + 1 :]) for t in inner}
    elif inner == {()}:
        places = {(): ("train", (root.resolve().name,))}

    gathering = Gathering(root)
    for file, trail in zip(files, trails, strict=True):
        role, folders = places[trail[wrappers:]]
        if not (role and folders) and file.is_dir():
            gathering.reject(file, "a folder that cannot be opened")
        elif role is None:
            gathering.reject(file, "lies outside the train, validation and test folders")
        elif not folders:
            gathering.reject(file, "lies in no class folder", role)
        else:
            # Named without its class: one patient or camera may appear under several.
            group = class_name(folders[1]) if group_by_subfolder and folders[1:] else None
            gathering.add(Sample(file, (class_name(folders[0]),), group=group), role)
    return gathering.datasets("classes")


def _role(trail: Trail, level: int | None) -> Role | None:
    if level is None:
        return "train"
    return role_of(trail[level]) if len(trail) > level else None


def _wrappers(trails: set[Trail], group_by_subfolder: bool) -> int:
    """How many folders only wrap the classes or splits, as after unpacking an archive."""
    deepest = max(map(len, trails), default=0)
    for level in range(deepest):
        names = {trail[level] for trail in trails if len(trail) > level}
        if len(names) > 1 or role_of(names.pop()):
            # One class of several groups looks just like a wrapper around several classes.
            return max(0, level - 1) if group_by_subfolder and deepest == level + 1 else level
    return 0


def _split_level(trails: set[Trail]) -> int | None:
    """0 for train/cat, 1 for cat/train, or None. A class may be called `train` too."""
    roles = {role_of(trail[0]) for trail in trails if trail}
    with_classes = {role_of(trail[0]) for trail in trails if len(trail) > 1} - {None}
    if roles >= {"train", "test"} and None not in roles:
        return 0
    if with_classes and (None not in roles or len(roles - {None}) > 1):
        return 0
    below = {role_of(trail[1]) if len(trail) > 1 else None for trail in trails if trail}
    return 1 if "train" in below and None not in below else None

"""YOLO, of Ultralytics and of Darknet: a text file for each image, with a line for each object."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from llmm_core.data.choices import Answer
from llmm_core.data.dataset import Box, Sample
from llmm_core.data.names import Role, is_container, role_in
from llmm_core.data.readers.annotations.sidecars import paired, roles_by_folder, without_annotation
from llmm_core.data.readers.annotations.yolo_config import (
    CONFIG_SUFFIXES,
    YoloConfig,
    is_config,
    is_name_list,
    read_config,
    read_names,
)
from llmm_core.data.readers.boxes import Place, around, centred
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import Inventory, opening, spread
from llmm_core.data.readers.locating import Locator
from llmm_core.data.readers.rivals import is_named
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError
from llmm_core.wording import counted

_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0*)?([ \t]+-?[\d.,]+(e-?\d+)?){4}")
_IMAGE_LINE = re.compile(rb"[^\n]*\.(jpe?g|png|bmp|tiff?|webp)\s*(\n|$)", re.IGNORECASE)
#: A share may overhang the edge, but a number past this is in pixels.
_LARGEST_SHARE = 1.5


def find_yolo(inventory: Inventory) -> Sequence[Path]:
    """The label files and then the configurations, if there are label files."""
    labels, blank = [], []
    for folder in inventory.folders.values():
        names = [n for n in folder.others if n.lower().endswith(".txt") and not is_name_list(n)]
        files = [folder.path / name for name in names]
        own = [file for file in files if file.stem in inventory.by_stem]
        filled = (start for file in spread(own, 500) if (start := opening(file).strip()))
        starts = [start for start, _ in zip(filled, range(8), strict=False)]
        if any(map(_LINE.match, starts)):
            orphans = (file for file in files if file.stem not in inventory.by_stem)
            labels += [*own, *(file for file in orphans if _LINE.match(opening(file)))]
        elif not starts:
            blank += own
    return (
        [*labels, *blank, *filter(is_config, inventory.files(*CONFIG_SUFFIXES))] if labels else []
    )


def read_yolo(request: ReadRequest) -> Gathering:
    gathering = Gathering(request, "tags")
    files = request.files if request.is_folder else find_yolo(request.inventory)
    if not files:
        raise InputError(f"{request.source}: no YOLO label files lie beside its images")
    gathering.accounted.update(files)
    configs = list(filter(is_config, files)) if request.is_folder else [request.source]
    config = _config(gathering, configs)
    pairs = paired(gathering, [file for file in files if file.suffix.lower() == ".txt"])
    images: dict[Path, Path | None] = {
        **pairs,
        **dict.fromkeys(without_annotation(gathering, pairs)),
    }
    roles = _roles(gathering, config, images)
    bare = sum(images[image] is None for image in roles)
    bare_are_empty = not bare or _bare_are_empty(gathering, bare, len(roles))
    names = cache(lambda folder: config.names or _names_near(gathering, folder))
    for image, role in roles.items():
        if (label_file := images[image]) is None:
            if bare_are_empty:
                gathering.add(Sample(image, ()), role)
            continue
        try:
            boxes = _boxes(label_file, names(label_file.parent), config.has_keypoints)
        except InputError as error:
            gathering.reject(image, str(error), role)
        else:
            gathering.add_boxed(Sample(image, (), boxes=boxes), role, shares=True)
    return gathering


def _config(gathering: Gathering, files: list[Path]) -> YoloConfig:
    inventory = gathering.inventory
    configs = {file: read_config(file) for file in files}
    if not configs:
        return YoloConfig()
    first = next(iter(configs.values()))
    agree = all((c.names, c.splits) == (first.names, first.splits) for c in configs.values())
    answers = [Answer(inventory.name(file)) for file in files]
    question = "Several files describe this data. Which is meant?"
    given = gathering.choose("annotations", question, answers, answers[0].value if agree else None)
    chosen = next((file for file in files if is_named(file, given, inventory.root)), files[0])
    gathering.accounted -= set() if agree else set(files)
    config = configs[chosen]
    gathering.accounted.update(config.files)
    for entry in config.lost:
        gathering.pass_over(entry, "no such folder or list")
    for file in inventory.files(".txt"):
        if is_name_list(file.name) and read_names(file) == config.names:
            gathering.accounted.add(file)
    return config


def _names_near(gathering: Gathering, folder: Path) -> dict[int, str]:
    """From the list of classes in `folder`, or else the nearest one."""
    lists = [
        each.path / name
        for each in gathering.inventory.folders.values()
        for name in filter(is_name_list, each.others)
    ]
    if not lists:
        gathering.assume(
            "No data.yaml or classes.txt names the classes, so they keep their numbers."
        )
        return {}
    above = {folder, *folder.parents}
    nearest = max(lists, key=lambda file: (len(above & {*file.parents}), -len(file.parts)))
    gathering.accounted.add(nearest)
    return read_names(nearest)


def _roles(
    gathering: Gathering, config: YoloConfig, images: dict[Path, Path | None]
) -> dict[Path, Role]:
    """By the configuration, or else by lists such as train.txt, or else by the folders."""
    inventory = gathering.inventory
    splits = config.splits or _lists(inventory)
    listed: dict[Path, Role] = {}
    for role in sorted(splits, key=["train", "validation", "test"].index):
        members = [
            image for place in splits[role] for image in _members(gathering, place, images, role)
        ]
        if again := sum(listed.setdefault(image, role) != role for image in members):
            gathering.assume(
                f"{counted(again, 'image')} of the {role} split also belong to an earlier split, "
                "and count only there."
            )
    if "train" not in listed.values():
        listed = roles_by_folder(gathering, images) | listed
    unlisted = []
    for image, label_file in images.items():
        # A configuration often leaves out the test folder.
        own = inventory.role(image)
        if image not in listed and own and own not in splits:
            listed[image] = own
        elif image not in listed and label_file:
            unlisted.append(image)
    if unlisted:
        gathering.accounted.update(unlisted)
        example = (
            f"{counted(len(unlisted), 'labelled image')} such as {inventory.name(unlisted[0])}"
        )
        gathering.pass_over(example, "in none of the listed splits")
    return {image: listed[image] for image in inventory.images if image in listed}


def _lists(inventory: Inventory) -> dict[Role, list[Path]]:
    lists: dict[Role, list[Path]] = {}
    for file in inventory.files(".txt"):
        role = file.stem not in inventory.by_stem and role_in(file.stem)
        if role and _IMAGE_LINE.match(opening(file)):
            lists.setdefault(role, []).append(file)
    return lists


def _members(
    gathering: Gathering, place: Path, images: dict[Path, Path | None], role: Role
) -> list[Path]:
    """Those of `images` that lie in a folder, or that a list names."""
    if place.is_dir():
        top = place.resolve()
        inside = cache(lambda folder: folder.resolve().is_relative_to(top))
        return [image for image in images if inside(image.parent)]
    gathering.accounted.add(place)
    names = [line.strip() for line in read_text(place).splitlines() if line.strip()]
    locator = Locator(gathering, place, [place.parent, gathering.inventory.root])
    found = locator.locate(names)
    for name in names:
        if name not in found:
            file, reason = locator.missing(name)
            gathering.reject(file, f"{reason} ({place.name})", role)
    return [file for file in found.values() if file in images]


def _bare_are_empty(gathering: Gathering, bare: int, total: int) -> bool:
    """YOLO needs no file for an image without objects. But the labelling may be unfinished."""
    answers = [Answer("empty", "they show no objects"), Answer("unlabelled", "leave them out")]
    fact = f"{bare:,} of {counted(total, 'image')} {'has' if bare == 1 else 'have'} no label file"
    likely = "empty" if 2 * bare <= total else None
    empty = gathering.choose("missing_labels", f"{fact}. Why?", answers, likely) == "empty"
    if not gathering.options.missing_labels:
        gathering.assume(
            f"{fact}, which in YOLO means no objects. If the labelling is unfinished, "
            "add --missing-labels unlabelled."
        )
    return empty


def _boxes(file: Path, names: dict[int, str], has_keypoints: bool) -> tuple[Box, ...]:
    """In shares of the image."""
    boxes = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if not line.strip():
            continue
        origin = f"{file.name}, line {number}"
        try:
            kind, *numbers = map(float, line.replace(",", ".").split())
            place = _place(numbers, has_keypoints)
        except ValueError:
            raise InputError(
                f"a line is not a class number and a box or polygon ({origin})"
            ) from None
        if not kind.is_integer() or kind < 0 or (names and int(kind) not in names):
            raise InputError(f"the class number {kind:g} has no name ({origin})")
        if max(place) > _LARGEST_SHARE:
            raise InputError(
                f"a box is not given in fractions of the image's size, from 0 to 1 ({origin})"
            )
        boxes.append(Box(names.get(int(kind), str(int(kind))), *place, False, origin))
    return tuple(boxes)


def _place(numbers: list[float], has_keypoints: bool) -> Place:
    """A box, perhaps with a score, a track or key points after it; or a polygon's corners."""
    # Key points have the visibility 2.
    is_box = len(numbers) < 6 or len(numbers) % 2 or has_keypoints or 2 in numbers[4:]
    if is_box:
        x, y, width, height = numbers[:4]
        return centred(x, y, width, height)
    return around(numbers[::2], numbers[1::2])


def _root_of(file: Path) -> Path | None:
    """The folder that holds the configuration's images, and the labels beside them."""
    if not is_config(file):
        return None
    places = [place for own in read_config(file).splits.values() for place in own]
    if all(place.is_relative_to(file.parent) for place in places):
        return file.parent
    root = Path(os.path.commonpath([place.resolve() for place in places]))
    root = root if root.is_dir() else root.parent
    while (is_container(root.name) and root.name.lower().startswith("im")) or role_in(root.name):
        root = root.parent
    return root


YOLO = Format("yolo", "YOLO", read_yolo, find_yolo, _root_of, ("annotations", "missing_labels"))

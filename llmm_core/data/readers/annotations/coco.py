"""COCO's JSON: a file for each split, with its images, categories and objects."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from llmm_core.data.dataset import Box, Sample
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role, typed_name
from llmm_core.data.readers.annotations.collector import without_collector
from llmm_core.data.readers.annotations.labelme import LABELME_KEY
from llmm_core.data.readers.boxes import NOWHERE, Place, around, rotated, size_or_none
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import Inventory, opening
from llmm_core.data.readers.locating import Locator, data_root
from llmm_core.data.readers.rivals import chosen_files, without_rivals
from llmm_core.data.readers.text import read_json
from llmm_core.errors import InputError
from llmm_core.wording import counted

_KEY = re.compile(rb'"(images|annotations|categories|licenses)"\s*:\s*\[')
#: COCO's files for other tasks, which lie beside `instances_train2017.json`.
_OTHER_TASKS = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")
#: Among more JSON files than this, those that are named like an image are not opened.
_FEW = 100


def _is_coco(file: Path) -> bool:
    start = opening(file).removeprefix(b"\xef\xbb\xbf").lstrip()
    return start.startswith(b"{") and bool(_KEY.search(start)) and not LABELME_KEY.search(start)


def find_coco(inventory: Inventory) -> Sequence[Path]:
    files = inventory.files(".json")
    if len(files) > _FEW:
        files = [file for file in files if file.stem not in inventory.by_stem]
    return list(filter(_is_coco, files))


@dataclass(frozen=True)
class _Listed:
    """One file's contents, and those of its images that have been found."""

    path: Path
    tree: dict[str, Any]
    locator: Locator
    files: dict[str, Path]


@without_collector
def read_coco(request: ReadRequest) -> Gathering:
    gathering = Gathering(request, "tags")
    files = chosen_files(gathering, list(request.files))
    if any(file.name.startswith("instances") for file in files):
        for file in [file for file in files if file.name.startswith(_OTHER_TASKS)]:
            gathering.pass_over(file, "the file of instances has the boxes")
            files.remove(file)
    try:
        lists = {file: each for file in files if (each := _listed(gathering, file, len(files)))}
        images = {file: each.files.values() for file, each in lists.items()}
        roles = without_rivals(gathering, images, lambda _: 0)
        for file, role in roles.items():
            _gather(gathering, lists[file], role or "train")
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = f"has no {error}" if isinstance(error, KeyError) else "has the wrong form"
        raise InputError(f"{request.source}: is not a valid COCO file: an entry {cause}") from None
    if not any(s.boxes or s.undecided for s in gathering) and all(
        len(s.labels) == 1 for s in gathering
    ):
        gathering.labelling = "classes"
    return gathering


def _listed(gathering: Gathering, path: Path, rivals: int) -> _Listed | None:
    tree = read_json(path)
    if not (tree.get("images") and tree.get("annotations") and tree.get("categories")):
        if rivals == 1:
            raise InputError(f"{path}: a COCO file needs images, annotations and categories")
        gathering.pass_over(path, "has no labelled objects")
        return None
    refuse_too_many(path, images=len(tree["images"]))
    own, above = path.parent, data_root(path)
    subset = path.stem.rpartition("_")[2]
    starts = [own, own / subset, own / "images", own / "data"]
    starts += [above / subset, above / "images" / subset, above / "images", above]
    locator = Locator(gathering, path, starts)
    return _Listed(path, tree, locator, locator.locate([i["file_name"] for i in tree["images"]]))


def _gather(gathering: Gathering, listed: _Listed, role: Role) -> None:
    tree, origin = listed.tree, listed.path.name
    if len({image["id"] for image in tree["images"]}) < len(tree["images"]):
        raise InputError(f"{listed.path}: several images have one id, so their boxes are mixed up")
    names = {each["id"]: typed_name(str(each["name"])) for each in tree["categories"]}
    outlined = any(each.get("bbox") or each.get("segmentation") for each in tree["annotations"])
    boxes, irregular = _boxes_by_image(tree["annotations"], names, origin)
    samples, files = gathering.samples[role], listed.files
    plain = outlined and not gathering.options.stated_size
    sizes = cache(size_or_none)
    tags = cache(lambda labels: tuple(sorted(labels)))
    irregular.update([_other_type(key) for key in irregular])
    for image in tree["images"]:
        key = image["id"]
        own = tuple(boxes.pop(key, ()) or boxes.pop(_other_type(key), ()))
        file = files.get(image["file_name"])
        if file is None:
            file, reason = listed.locator.missing(image["file_name"])
            gathering.reject(file, f"{reason} ({origin})", role)
            continue
        labels = (own[0].label,) if len(own) == 1 else tags(frozenset([b.label for b in own]))
        size = sizes(image.get("width"), image.get("height"))
        if "" in labels:
            gathering.reject(file, f"has an object of a category that {origin} lacks", role)
        elif plain and key not in irregular:
            samples.append(Sample(file, labels, (), None, own, None, size))
        elif outlined:
            gathering.add_boxed(Sample(file, (), boxes=own, stated_size=size), role)
        elif labels:
            samples.append(Sample(file, labels))
        else:
            gathering.reject_unlabelled(file, f"has no label ({origin})", role)
    if orphans := sum(map(len, boxes.values())):
        gathering.pass_over(
            f"{counted(orphans, 'object')} in {origin}", "their images are not listed in the file"
        )


def _other_type(key: Any) -> Any:
    """Some tools write an id as a number in one place and as text in another."""
    if isinstance(key, str):
        return int(key) if key.isdecimal() else None
    return str(key)


def _boxes_by_image(
    annotations: list[dict[str, Any]], names: dict[Any, str], origin: str
) -> tuple[dict[Any, list[Box]], set[Any]]:
    """The boxes, and the images of which one is a crowd or may be of no use."""
    boxes, irregular = defaultdict(list), set()
    for each in annotations:
        category = each["category_id"]
        label = names.get(category) or names.get(_other_type(category), "")
        try:
            x, y, width, height = each["bbox"]
            regular = (
                0 <= x < math.inf
                and 0 <= y < math.inf
                and 0 < width < math.inf
                and 0 < height < math.inf
            )
        except (KeyError, TypeError, ValueError):
            regular = False
        crowd = each.get("iscrowd") in (1, "1")
        if not regular or crowd or "attributes" in each:
            x, y, width, height = _place(each)
            irregular.add(each["image_id"])
        boxes[each["image_id"]].append(Box(label, x, y, width, height, crowd, origin))
    return boxes, irregular


def _place(annotation: dict[str, Any]) -> Place:
    """Its box, turned as CVAT notes it, or else the box around its polygons."""
    try:
        if any(annotation.get("bbox") or ()):
            x, y, width, height = map(float, annotation["bbox"])
            attributes = annotation.get("attributes")
            turn = attributes.get("rotation", 0) if isinstance(attributes, dict) else 0
            return rotated((x, y, width, height), float(turn))
        numbers = [float(number) for polygon in annotation["segmentation"] for number in polygon]
    except (KeyError, TypeError, ValueError):
        return NOWHERE
    return around(numbers[::2], numbers[1::2])


def _root_of(file: Path) -> Path | None:
    return data_root(file) if file.suffix.lower() == ".json" and _is_coco(file) else None


COCO = Format(
    "coco", "COCO", read_coco, find_coco, _root_of, ("annotations", "image_folder", "stated_size")
)

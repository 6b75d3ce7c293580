"""LabelMe's JSON file for each image. A polygon or a circle gives the box around it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from llmm_core.data.dataset import Box, Sample
from llmm_core.data.names import typed_name
from llmm_core.data.readers.annotations.sidecars import all_with_roles, gather_sidecars, paired
from llmm_core.data.readers.boxes import NOWHERE, Place, around, centred, size_or_none
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import Inventory, opening
from llmm_core.data.readers.text import read_json
from llmm_core.errors import InputError
from llmm_core.wording import counted

LABELME_KEY = re.compile(rb'"(shapes|imagePath|imageData)"\s*:')
_WITHOUT_AREA = ("point", "points", "line", "linestrip")
#: LabelMe's own name for an area that counts for nothing.
_IGNORED = "__ignore__"


def find_labelme(inventory: Inventory) -> Sequence[Path]:
    files = inventory.sidecars(".json", LABELME_KEY.search)
    return [f for f in files if f.stem in inventory.by_stem or LABELME_KEY.search(opening(f))]


def read_labelme(request: ReadRequest) -> Gathering:
    gathering = Gathering(request, "tags")
    pairs = paired(gathering, request.files)
    skipped: Counter[str] = Counter()
    flags: dict[Path, dict[str, bool]] = {}
    read = partial(_sample, skipped=skipped, flags=flags)
    gather_sidecars(gathering, all_with_roles(gathering, pairs), pairs, read)
    for kind, count in skipped.items():
        gathering.pass_over(
            f"{counted(count, 'shape')} of the kind {kind!r}",
            "this kind does not outline an object",
        )
    if any(sample.boxes for sample in gathering):
        if any(any(own.values()) for own in flags.values()):
            gathering.pass_over("the images' flags", "the shapes give the labels")
    else:
        _label_by_flags(gathering, flags)
    return gathering


def _label_by_flags(gathering: Gathering, flags: dict[Path, dict[str, bool]]) -> None:
    """LabelMe labels whole images with flags."""
    ticked = {
        file: tuple(sorted(typed_name(name) for name, on in own.items() if on and name != _IGNORED))
        for file, own in flags.items()
    }
    if not any(ticked.values()):
        return
    if all(len(labels) == 1 for labels in ticked.values()):
        gathering.labelling = "classes"
    for samples in gathering.samples.values():
        samples[:] = [Sample(sample.source, ticked[sample.file]) for sample in samples]


def _sample(
    image: Path, annotation: Path, skipped: Counter[str], flags: dict[Path, dict[str, bool]]
) -> Sample:
    tree = read_json(annotation)
    boxes = []
    outlines: dict[tuple[str, str, Any], tuple[str, int, list[Any]]] = {}
    try:
        for number, shape in enumerate(tree["shapes"], 1):
            label, kind = typed_name(shape["label"]), shape.get("shape_type") or "polygon"
            if kind in _WITHOUT_AREA or label == _IGNORED:
                skipped[_IGNORED if label == _IGNORED else kind] += 1
                continue
            if not label:
                raise InputError(f"shape {number} has no label ({annotation.name})")
            # The polygons of one label and group are the parts of one object.
            group = shape.get("group_id") if kind == "polygon" else None
            key = (label, "shape", number) if group is None else (label, "group", group)
            _, _, points = outlines.setdefault(key, (kind, number, []))
            points += shape["points"]
        for (label, *_), (kind, number, points) in outlines.items():
            boxes.append(
                Box(label, *_place(kind, points), False, f"{annotation.name}, shape {number}")
            )
        flags[image] = dict(tree.get("flags") or {})
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError(f"{annotation.name} is not a LabelMe annotation") from None
    size = size_or_none(tree.get("imageWidth"), tree.get("imageHeight"))
    return Sample(image, (), boxes=tuple(boxes), stated_size=size)


def _place(kind: str, points: list[Any]) -> Place:
    try:
        xs, ys = [float(x) for x, _ in points], [float(y) for _, y in points]
    except (TypeError, ValueError):
        return NOWHERE
    if kind == "circle" and len(points) == 2:
        # The centre, and a point on the rim.
        diameter = 2 * math.hypot(xs[1] - xs[0], ys[1] - ys[0])
        return centred(xs[0], ys[0], diameter, diameter)
    return around(xs, ys)


LABELME = Format("labelme", "LabelMe", read_labelme, find_labelme, options=("stated_size",))

"""PASCAL VOC: an annotation for each image, in XML or in the text format of 2006."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from llmm_core.data.dataset import Box, Sample
from llmm_core.data.names import Role, role_of, typed_name
from llmm_core.data.readers.annotations.sidecars import all_with_roles, gather_sidecars, paired
from llmm_core.data.readers.boxes import NOWHERE, Place, around, centred, rotated, size_or_none
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import Inventory
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError
from llmm_core.wording import counted

_XML = re.compile(rb"<annotation[\s>]", re.IGNORECASE)
_TEXT = re.compile(rb"Objects with ground truth|Bounding box for object")
_TEXT_BOX = re.compile(r'\s*Bounding box for object \d+ "(?:PAS)?([^"]+)"[^:]*:(.*)')
_TEXT_LABEL = re.compile(r"(.+?)(?:Frontal|Rear|Left|Right)?(?:Trunc)?(Difficult)?")
_NO_OBJECT = "null_annotated"


def find_voc(inventory: Inventory) -> Sequence[Path]:
    xml = inventory.sidecars(".xml", lambda start: _XML.search(start.replace(b"\0", b"")))
    texts = inventory.sidecars(".txt", _TEXT.search)
    return [*xml, *(file for file in texts if file.stem != "classes")]


def _root_of(file: Path) -> Path | None:
    """The VOC folder, if `file` is one of its image sets."""
    if file.suffix.lower() != ".txt":
        return None
    return next(
        (p.parent for p in file.absolute().parents[:2] if p.name.lower() == "imagesets"), None
    )


def read_voc(request: ReadRequest) -> Gathering:
    """The images of one image set, or of the folder's usual sets, or else all annotated ones."""
    gathering, inventory = Gathering(request, "tags"), request.inventory
    pairs = paired(gathering, request.files if request.is_folder else find_voc(inventory))
    sets = (
        _usual_sets(gathering)
        if request.is_folder
        else {inventory.root: {"train": [request.source]}}
    )
    images = all_with_roles(gathering, pairs)
    for root, own in sets.items():
        inside = {image for image, _ in images if root in image.parents}
        images = [each for each in images if each[0] not in inside]
        images += _in_sets(gathering, own, inside, pairs)  # type: ignore[arg-type]
    gather_sidecars(gathering, images, pairs, _sample)
    # An image set such as cat_train.txt asks about one class.
    subject = "" if request.is_folder else request.source.stem.rpartition("_")[0]
    if any(subject in sample.labels + sample.undecided for sample in gathering):
        gathering.classes = [subject]
        gathering.samples["train"] = [_only(sample, subject) for sample in gathering]
    return gathering


def _only(sample: Sample, label: str) -> Sample:
    boxes = (box for box in sample.boxes if box.label == label)
    return sample.with_boxes(boxes, {label} & sample.unboxed)


def _usual_sets(gathering: Gathering) -> dict[Path, dict[Role, list[Path]]]:
    """For each VOC folder that is not itself a split, the files that list each role's images."""
    inventory, found = gathering.inventory, {}
    by_folder = defaultdict(list)
    for file in inventory.files(".txt"):
        if "imagesets" in map(str.lower, inventory.trail(file)):
            gathering.accounted.add(file)
            by_folder[file.parent].append(file)
    for folder, files in sorted(by_folder.items(), key=lambda item: item[0].name.lower() == "main"):
        if folder.name.lower() in ("imagesets", "main"):
            root = folder.parent if folder.name.lower() == "imagesets" else folder.parents[1]
            is_split = root != inventory.root and role_of(root.name)
            if not is_split and (sets := _sets_among(files)):
                found[root] = sets
    return found


def _sets_among(files: list[Path]) -> dict[Role, list[Path]]:
    """Some folders have only a file for each class, such as cat_train.txt."""

    def word(file: Path) -> str:
        last = file.stem.lower().rpartition("_")[2]
        return last if last == "trainval" else role_of(file.stem) or role_of(last) or ""

    def named(name: str) -> list[Path]:
        own = [file for file in files if word(file) == name]
        return [file for file in own if role_of(file.stem)] or own

    sets: dict[Role, list[Path]] = {
        "train": named("trainval") or named("train"),
        "validation": [] if named("trainval") else named("validation"),
        "test": named("test"),
    }
    return {role: listing for role, listing in sets.items() if listing}


def _in_sets(
    gathering: Gathering,
    sets: Mapping[Role, list[Path]],
    images: set[Path],
    pairs: Mapping[Path, Path],
) -> list[tuple[Path, Role]]:
    """Those of `images` that the `sets` name, in their order."""
    by_stem, listed = gathering.inventory.by_stem, []
    told = {entry.source.name for _, entry in gathering.rejected}
    for role, files in sets.items():
        for name, origin in _names(files).items():
            last = name.replace("\\", "/").rpartition("/")[2]
            namesakes = by_stem.get(last) or by_stem.get(Path(last).stem, [])
            own = [image for image in namesakes if image in images]
            own = [image for image in own if name in image.as_posix()] or own
            if annotated := [image for image in own if image in pairs]:
                listed.append((annotated[0], role))
            elif own:
                gathering.reject_unlabelled(own[0], f"has no annotation ({origin})", role)
            elif not namesakes and last not in told:
                gathering.reject(gathering.inventory.root / name, f"no such image ({origin})", role)
    rest = images.intersection(pairs).difference(image for image, _ in listed)
    if rest and gathering.source.is_dir():
        gathering.accounted.update(rest)
        gathering.pass_over(counted(len(rest), "annotated image"), "in none of the image sets")
    return listed


def _names(image_sets: list[Path]) -> dict[str, str]:
    """The images that `image_sets` name, and where each is first named."""
    names: dict[str, str] = {}
    for file in image_sets:
        for number, line in enumerate(read_text(file).splitlines(), 1):
            # In a class's own set, each name is followed by whether the class is there.
            name = re.sub(r"\s+(-1|0|1)\s*$", "", line) if "_" in file.stem else line
            if name := name.strip():
                names.setdefault(name, f"{file.name}, line {number}")
    return names


def _sample(image: Path, annotation: Path) -> Sample:
    """With the boxes as they are written, whether or not they can be used."""
    if annotation.suffix.lower() != ".xml":
        return Sample(image, (), boxes=tuple(_text_boxes(annotation)))
    root = _parse(annotation)
    if root.tag != "annotation":
        raise InputError(f"{annotation.name} is not a VOC annotation")
    size = size_or_none(root.findtext("size/width"), root.findtext("size/height"))
    return Sample(image, (), boxes=tuple(_xml_boxes(root, annotation.name)), stated_size=size)


def _between(corners: Sequence[str]) -> Place:
    """VOC counts pixels from 1 and includes both corners. Equal corners are a stray click."""
    try:
        left, top, right, bottom = map(float, corners)
    except ValueError:
        return NOWHERE
    width = 0 if right == left else right - left + 1
    height = 0 if bottom == top else bottom - top + 1
    return left - 1, top - 1, width, height


def _text_boxes(path: Path) -> Iterator[Box]:
    text = read_text(path)
    if "Objects with ground truth" not in text and "Bounding box" not in text:
        raise InputError(f"{path.name} is not a PASCAL annotation")
    for number, line in enumerate(text.splitlines(), 1):
        found = _TEXT_BOX.match(line)
        if not found and line.lstrip().startswith("Bounding box"):
            raise InputError(f"a box cannot be read ({path.name}, line {number})")
        if found and (label := _TEXT_LABEL.fullmatch(found[1])) and label[1] != _NO_OBJECT:
            corners = re.findall(r"-?\d+(?:\.\d+)?", found[2])
            origin = f"{path.name}, line {number}"
            yield Box(typed_name(label[1]), *_between(corners), bool(label[2]), origin)


def _xml_boxes(root: Element, name: str) -> Iterator[Box]:
    for entry in root.findall("object"):
        origin = f"{name}, line {entry.get('line')}"
        if not (label := typed_name(entry.findtext("name", ""))):
            raise InputError(f"an object has no name ({origin})")
        difficult = entry.findtext("difficult", "").strip().lower() in ("1", "true")
        try:
            place = _place(entry)
        except ValueError:
            place = NOWHERE
        yield Box(label, *place, difficult, origin)


def _place(entry: Element) -> Place:
    """The upright box around an object, which CVAT and roLabelImg may have turned."""
    if (turned := entry.find("robndbox")) is not None:
        x, y, width, height, angle = (
            float(turned.findtext(tag, "")) for tag in ("cx", "cy", "w", "h", "angle")
        )
        return rotated(centred(x, y, width, height), math.degrees(angle))
    if (box := entry.find("bndbox")) is None:
        # The polygons of the LabelMe web tool.
        xs, ys = (
            [float(at.text or "") for at in entry.findall(f"polygon/pt/{axis}")] for axis in "xy"
        )
        return around(xs, ys)
    place = _between([box.findtext(tag, "") for tag in ("xmin", "ymin", "xmax", "ymax")])
    for attribute in entry.iter("attribute"):
        if attribute.findtext("name") == "rotation":
            return rotated(place, float(attribute.findtext("value") or 0))
    return place


def _parse(path: Path) -> Element:
    """ElementTree's own parser does not tell on which line an element starts."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, _: builder.start(
        tag.lower(), {"line": str(parser.CurrentLineNumber)}
    )
    parser.EndElementHandler = lambda tag: builder.end(tag.lower())
    parser.CharacterDataHandler = builder.data
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, OSError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    return builder.close()


VOC = Format("voc", "PASCAL VOC", read_voc, find_voc, _root_of, ("stated_size",))

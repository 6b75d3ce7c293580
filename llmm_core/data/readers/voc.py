"""PASCAL VOC folders, annotated in XML or in the text format of 2006."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from llmm_core.data.dataset import Box, Dataset, Sample
from llmm_core.data.images.finding import IMAGE_SUFFIXES, find_images
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role, class_name, role_of
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError

_IMAGE_FOLDERS = ("jpegimages", "pngimages", "images")
_TEXT_BOX = re.compile(r'\s*Bounding box for object \d+ "(?:PAS)?([^"]+)"[^:]*:(.*)')
_TEXT_LABEL = re.compile(r"(.+?)(?:Frontal|Rear|Left|Right)?(?:Trunc)?(Difficult)?")
_NO_OBJECT = "null_annotated"


def _children(folder: Path | None) -> list[Path]:
    try:
        return sorted((p for p in folder.iterdir() if p.name[0] != "."), key=str) if folder else []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None


def _subfolder(folder: Path | None, *names: str) -> Path | None:
    return next((p for p in _children(folder) if p.name.lower() in names and p.is_dir()), None)


def voc_root(folder: Path) -> Path | None:
    """The VOC folder that `folder` is or merely wraps. XML beside loose images counts as one."""
    children = _children(folder)
    if _subfolder(folder, "annotations") and _subfolder(folder, "imagesets", *_IMAGE_FOLDERS):
        return folder
    annotated = {path.stem for path in children if path.suffix.lower() == ".xml"}
    if any(p.stem in annotated and p.suffix.lower() in IMAGE_SUFFIXES for p in children):
        return folder
    only = children[0] if len(children) == 1 else None
    return voc_root(only) if only and only.is_dir() and not only.is_symlink() else None


def image_set_root(file: Path) -> Path | None:
    """The VOC folder, if `file` is one of its image sets."""
    if file.suffix.lower() != ".txt":
        return None
    return next(
        (p.parent for p in file.absolute().parents[:2] if p.name.lower() == "imagesets"), None
    )


def voc_splits(folder: Path) -> dict[Role, Path]:
    """The VOC folder of each role, if `folder` has only such, as `train/` and `test/`."""
    roots = {}
    for child in filter(Path.is_dir, _children(folder)):
        if not ((role := role_of(child.name)) and role not in roots and (root := voc_root(child))):
            return {}
        roots[role] = root
    return roots


def read_voc_splits(folder: Path, roots: Mapping[Role, Path]) -> dict[Role, Dataset]:
    gathering = Gathering(folder)
    for role, root in roots.items():
        _gather(gathering, root, role, [])
    return gathering.datasets("tags")


def read_voc(root: Path, image_set: Path | None = None) -> dict[Role, Dataset]:
    """The images of `image_set`, or of the folder's usual sets, or else all annotated ones."""
    gathering = Gathering(image_set or root)
    sets: dict[Role, list[Path]] = {"train": [image_set]} if image_set else _usual_sets(root)
    for role, files in sets.items():
        _gather(gathering, root, role, files)
    datasets = gathering.datasets("tags")
    # An image set such as cat_train.txt asks about one class.
    subject = image_set.stem.rpartition("_")[0] if image_set else None
    if subject and subject in datasets["train"].classes:
        return {"train": _only(datasets["train"], subject)}
    return datasets


def _gather(gathering: Gathering, root: Path, role: Role, image_sets: list[Path]) -> None:
    """The images that `image_sets` name or, with none, all of the folder."""
    annotations = {
        path.stem: path
        for path in _children(_subfolder(root, "annotations") or root)
        if path.suffix.lower() in (".xml", ".txt")
    }
    refuse_too_many(root, images=len(annotations))
    folder, images = _subfolder(root, *_IMAGE_FOLDERS) or root, defaultdict(list)
    for file in find_images([folder]):
        images[file.stem].append(file)
    described = {name: path.name for name, path in annotations.items() if name != "classes"}
    listed = _names(image_sets) if image_sets else dict.fromkeys(images, "") | described
    for name, origin in listed.items():
        if name not in images and Path(name).stem in images:
            name = Path(name).stem
        where, files = f" ({origin})" if origin else "", images.get(name, [])
        if not files:
            gathering.reject(folder / name, f"no such image{where}", role)
        elif name not in annotations:
            gathering.reject(files[0], f"has no annotation{where}", role)
        elif len(files) > 1:
            other = files[1].relative_to(root)
            cause = f"{annotations[name].name} could be about this image or {other}"
            gathering.reject(files[0], f"{cause}; move one away", role)
        else:
            try:
                boxes = read_annotation(annotations[name])
            except InputError as error:
                gathering.reject(files[0], str(error), role)
            else:
                gathering.add_boxed(Sample(files[0], (), boxes=boxes), role)


def _only(dataset: Dataset, label: str) -> Dataset:
    samples = tuple(
        sample.with_boxes(
            (box for box in sample.boxes if box.label == label), {label} & sample.unboxed
        )
        for sample in dataset.samples
    )
    return replace(dataset, samples=samples, classes=(label,))


def _usual_sets(root: Path) -> dict[Role, list[Path]]:
    """The files that list each role's images. Some folders have only a file for each class."""
    folder = _subfolder(root, "imagesets")
    files = _children(_subfolder(folder, "main") or folder)

    def named(name: str) -> list[Path]:
        whole = [file for file in files if file.name.lower() == f"{name}.txt"]
        return whole or [file for file in files if file.name.lower().endswith(f"_{name}.txt")]

    sets: dict[Role, list[Path]] = {
        "train": named("trainval") or named("train"),
        "validation": [] if named("trainval") else named("val"),
        "test": named("test"),
    }
    return {role: listing for role, listing in sets.items() if listing} or {"train": []}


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


def read_annotation(path: Path) -> tuple[Box, ...]:
    """The boxes as they are written, whether or not they can be used."""
    return tuple(_xml_boxes(path) if path.suffix.lower() == ".xml" else _text_boxes(path))


def _box(label: str, corners: list[str], difficult: bool, origin: str) -> Box:
    """VOC counts pixels from 1 and includes both corners. Equal corners are a stray click."""
    try:
        left, top, right, bottom = map(float, corners)
    except ValueError:
        left = top = right = bottom = math.nan
    width = 0 if right == left else right - left + 1
    height = 0 if bottom == top else bottom - top + 1
    return Box(class_name(label), left - 1, top - 1, width, height, difficult, origin)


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
            yield _box(label[1], corners, bool(label[2]), f"{path.name}, line {number}")


def _xml_boxes(path: Path) -> Iterator[Box]:
    root = _parse(path)
    if root.tag != "annotation":
        raise InputError(f"{path.name} is not a VOC annotation")
    for entry in root.findall("object"):
        origin = f"{path.name}, line {entry.get('line')}"
        if not (label := entry.findtext("name", "").strip()):
            raise InputError(f"an object has no name ({origin})")
        corners = [entry.findtext(f"bndbox/{tag}", "") for tag in ("xmin", "ymin", "xmax", "ymax")]
        difficult = entry.findtext("difficult", "").strip().lower() in ("1", "true")
        yield _box(label, corners, difficult, origin)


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

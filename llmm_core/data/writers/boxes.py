"""Scanned images with their boxes, as a new folder in YOLO's or COCO's layout."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from llmm_core.data.dataset import Box, Sample, Splits
from llmm_core.data.names import folder_names
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

_FOLDERS = {"train": "train", "validation": "val", "test": "test"}

#: For each split's folder, its images by the names of their copies.
_Images = dict[str, dict[str, Sample]]


@dataclass(frozen=True)
class BoxLayout:
    title: str
    #: The name and the text of each annotation file, for the classes and the copies.
    files: Callable[[list[str], _Images], Iterator[tuple[str, str]]]


def export_boxes(splits: Splits, folder: Path, layout: BoxLayout) -> Work[int]:
    """Copy the images to images/train and so on, and write their annotations.

    Neither format can say that an object has no box, and would call it background. So such images
    are left out. Returns their number.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty; choose a new folder")
    classes = sorted({name for part in splits.parts.values() for name in part.classes})
    copies = {
        _FOLDERS[role]: _named([sample for sample in part.samples if not sample.unboxed])
        for role, part in splits.parts.items()
    }
    files = [(split, *each) for split, own in copies.items() for each in own.items()]
    draft = folder.with_name(f".{os.urandom(8).hex()}.part")
    try:
        for done, (split, name, sample) in enumerate(files):
            yield Progress("Copying the images", done, len(files))
            shutil.copyfile(sample.file, _made(draft / "images" / split / name))
        for name, text in layout.files(classes, copies):
            _made(draft / name).write_bytes(text.encode(errors="backslashreplace"))
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return sum(map(len, splits.parts.values())) - len(files)


def _made(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _named(samples: list[Sample]) -> dict[str, Sample]:
    """No two have one stem, which is all that ties a label file to its image."""
    named, taken = {}, {"classes", "labels"}
    for sample in samples:
        own = stem = folder_names([sample.file.stem])[sample.file.stem]
        copy = 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{own}-{copy}"
        taken.add(stem.casefold())
        named[stem + sample.file.suffix] = sample
    return named


def _inside(box: Box, sample: Sample) -> tuple[float, float, float, float]:
    """x, y, width and height, cut to the image."""
    left, top = max(box.x, 0), max(box.y, 0)
    right = min(box.x + box.width, sample.scanned.width)
    bottom = min(box.y + box.height, sample.scanned.height)
    return left, top, right - left, bottom - top


def _yolo_files(classes: list[str], copies: _Images) -> Iterator[tuple[str, str]]:
    import yaml

    # Ultralytics refuses data without `val`.
    entries = {
        "train": "images/train",
        "val": f"images/{'test' if copies.get('test') else 'train'}",
    }
    entries |= {split: f"images/{split}" for split, own in copies.items() if own}
    tree = {**entries, "names": dict(enumerate(classes))}
    yield "data.yaml", yaml.safe_dump(tree, allow_unicode=True, sort_keys=False)
    for split, own in copies.items():
        for name, sample in own.items():
            lines = (_yolo_line(box, sample, classes) for box in sample.boxes)
            yield f"labels/{split}/{Path(name).stem}.txt", "".join(lines)


def _yolo_line(box: Box, sample: Sample, classes: list[str]) -> str:
    x, y, width, height = _inside(box, sample)
    across, down = sample.scanned.size
    shares = (x + width / 2) / across, (y + height / 2) / down, width / across, height / down
    return " ".join([str(classes.index(box.label)), *(f"{share:.8f}" for share in shares)]) + "\n"


def _coco_files(classes: list[str], copies: _Images) -> Iterator[tuple[str, str]]:
    categories = [{"id": at, "name": name} for at, name in enumerate(classes, 1)]
    for split, own in copies.items():
        images, objects = [], []  # type: ignore[var-annotated]
        for at, (name, sample) in enumerate(own.items(), 1):
            size = {"width": sample.scanned.width, "height": sample.scanned.height}
            images.append({"id": at, "file_name": name, **size})
            for box in sample.boxes:
                place = _inside(box, sample)
                ids = {"id": len(objects) + 1, "image_id": at}
                objects.append(
                    {
                        **ids,
                        "category_id": classes.index(box.label) + 1,
                        "bbox": place,
                        "area": place[2] * place[3],
                        "iscrowd": int(box.difficult),
                    }
                )
        tree = {"info": {}, "images": images, "annotations": objects, "categories": categories}
        if images:
            yield f"annotations/instances_{split}.json", json.dumps(tree)


YOLO_LAYOUT = BoxLayout("YOLO", _yolo_files)
COCO_LAYOUT = BoxLayout("COCO", _coco_files)

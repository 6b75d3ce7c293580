"""What the commands are given: images, of which some have a class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from llmm_core.data.choices import ReadingOptions
from llmm_core.data.dataset import Dataset, Rejected, Splits
from llmm_core.data.images.decoding import ImageLike
from llmm_core.data.images.source import Source
from llmm_core.data.images.unfiled import as_source
from llmm_core.data.opening import open_answers, open_data
from llmm_core.data.readers.arrays import labelled_images
from llmm_core.errors import InputError
from llmm_core.wording import counted

Images: TypeAlias = Splits | Dataset | Path | str | Sequence[ImageLike] | np.ndarray
Labels: TypeAlias = Path | str | Mapping[Any, Any] | Iterable[Any] | None


@dataclass(frozen=True)
class PartlyLabelled:
    #: Those that get a row in a table, in its order.
    images: list[Source]
    #: It may have other images too, which only teach.
    labels: dict[Source, str]
    rejected: tuple[Rejected, ...] = ()
    warnings: tuple[str, ...] = ()
    #: If the labels are tags, the images that have them. Only `suspects` takes those.
    tagged: Dataset | None = None


def partly_labelled(data: Images, labels: Labels, options: ReadingOptions) -> PartlyLabelled:
    """With `labels`, those of the `data` do not count: its folders may stand for anything."""
    if isinstance(labels, Path | str):
        if not isinstance(data, Path | str):
            raise InputError(
                "labels: with a table of labels, give the images as the path of a folder"
            )
        return _with_table(Path(data), Path(labels), options)
    if isinstance(data, Path | str):
        data = open_data(data, options)
    if isinstance(data, Splits | Dataset):
        found = _of_splits(Splits.of(data))
    else:
        found = PartlyLabelled([as_source(own, f"image {at}") for at, own in enumerate(data)], {})
    if labels is None:
        return found
    answers = _matched(found.images, labels)
    given = labelled_images(answers, answers.values())
    names = {sample.source: sample.label for sample in given.samples}
    return replace(found, labels=names, tagged=given if given.labelling == "tags" else None)


def _of_splits(data: Splits) -> PartlyLabelled:
    labelled, unlabelled = Dataset.joined(*data.parts.values()), set(data.unlabelled)
    if labelled.has_boxes:
        raise InputError(
            f"{labelled.name}: has boxes. Only labels of whole images are suggested or checked."
        )
    return PartlyLabelled(
        sorted({*labelled.sources, *unlabelled}, key=str),
        {sample.source: sample.label for sample in labelled.samples},
        tuple(entry for entry in data.rejected if entry.source not in unlabelled),
        tuple(line for line in data.warnings if not line.endswith("no label was found.")),
        labelled if labelled.labelling == "tags" else None,
    )


def _with_table(folder: Path, table: Path, options: ReadingOptions) -> PartlyLabelled:
    images, answers = open_answers(table, folder, options)
    found, own = _of_splits(answers), {file.resolve(): file for file in images}
    labels: dict[Source, str] = {
        own.get(sample.file.resolve(), sample.file): sample.label
        for sample in answers.train.samples
    }
    # A table that only grows may name an image again. Its last row holds.
    warnings = [line for line in found.warnings if "--tags-by" not in line]
    if outside := len(labels.keys() - set(images)):
        warnings.append(
            f"{table.name} names {counted(outside, 'image')} outside {folder}. "
            "The suggestions learn from such images, but the new table does not list them."
        )
    return PartlyLabelled([*images], labels, found.rejected, tuple(warnings), found.tagged)


def _matched(images: list[Source], labels: Mapping[Any, Any] | Iterable[Any]) -> dict[Source, Any]:
    """The class or the tags of those images that have any."""
    if isinstance(labels, Mapping):
        pairs = [(as_source(image), label) for image, label in labels.items()]
        known = set(images)
        if strangers := [image for image, _ in pairs if image not in known]:
            raise InputError(f"labels: {strangers[0]} is not among the images, such as {images[0]}")
    elif len(labels := list(labels)) == len(images):
        pairs = list(zip(images, labels, strict=True))
    else:
        raise InputError(
            f"labels: give one for each image, not {len(labels):,} for {len(images):,}"
        )
    # NaN alone differs from itself.
    return {own: x for own, x in pairs if x is not None and np.all(x == x) and str(x).strip()}

"""Labels and images that a program holds."""

from collections.abc import Iterable
from typing import Any

from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.decoding import ImageLike
from llmm_core.data.images.unfiled import as_source
from llmm_core.data.names import class_name
from llmm_core.errors import InputError


def labelled_images(
    images: Iterable[ImageLike], labels: Iterable[Any], groups: Iterable[Any] | None = None
) -> Dataset:
    """Images that need not be files, with their labels, for `train`, `evaluate` and the rest.

    Parameters:
        images: Arrays of grey or RGB pixels, Pillow images, files' bytes or paths, in any sizes.
        labels: For each image, its class, or a list of its tags. Numbers become their texts.
        groups: For each image, a name. Those of one group stay on one side of every split.

    >>> labelled_images([np.zeros((32, 32)), "new.jpg"], [["dark"], ["ring", "small"]]).classes
    ('dark', 'ring', 'small')
    """
    images, labels = list(images), list(labels)
    groups = [None] * len(images) if groups is None else [str(group) for group in groups]
    for name, values in (("labels", labels), ("groups", groups)):
        if len(values) != len(images):
            raise InputError(f"{name}: there are {len(values):,} for {len(images):,} images")
    samples = tuple(
        Sample(as_source(image, f"image {at}"), _names(label, at), group=group)
        for at, (image, label, group) in enumerate(zip(images, labels, groups, strict=True))
    )
    classes = sorted({name for sample in samples for name in sample.labels})
    return Dataset(samples, tuple(classes), "tags" if any(map(_is_list, labels)) else "classes")


def _is_list(label: Any) -> bool:
    return isinstance(label, Iterable) and not isinstance(label, str)


def _names(label: Any, image: int) -> tuple[str, ...]:
    if not _is_list(label):
        # NaN alone differs from itself.
        if label is None or label != label or not str(label).strip():
            raise InputError(f"labels: image {image} has none")
        return (class_name(str(label)),)
    tags = list(label)
    # A row of numbers may be one-hot, and its columns have no names.
    if not all(isinstance(tag, str) and tag.strip() and ";" not in tag for tag in tags):
        raise InputError(f"labels: the tags of image {image} must be names, without semicolons")
    return tuple(sorted({class_name(tag) for tag in tags}))

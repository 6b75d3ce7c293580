"""Data with few labels or none. With none, its `train` is empty."""

from dataclasses import replace

from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.errors import InputError
from llmm_core.wording import counted


def to_learn_from(data: Splits | Dataset, unlabelled_class: str | None = None) -> Splits:
    """Data without any label is all taken for the `unlabelled_class`, or else refused."""
    data = Splits.of(data)
    if data.train or not data.unlabelled:
        return data
    if unlabelled_class is None:
        unread = "".join(f" {warning}" for warning in data.warnings[:1])
        raise InputError(
            f"{data.train.name}: has {counted(len(data.unlabelled), 'image')} but no labels, and "
            "training needs two or more classes. Sort the images in the window, or with "
            f"'classifire suggest'. If all show good parts, use the preset 'anomaly'.{unread}"
        )
    samples = tuple(Sample(file, (unlabelled_class,)) for file in data.unlabelled)
    return replace(data, train=replace(data.train, samples=samples, classes=(unlabelled_class,)))


def partly_labelled_warnings(labelled: int, unlabelled: int) -> list[str]:
    """People label easy images first, and `suggest` asks for hard ones: neither is a sample."""
    if unlabelled <= labelled / 2:
        return []
    return [
        f"Only {labelled:,} of {labelled + unlabelled:,} images have a label, and the figures do "
        "not hold for the others, which may be easier or harder. To estimate the error on those, "
        "check some of them at random under Sort, or with 'classifire suggest'."
    ]

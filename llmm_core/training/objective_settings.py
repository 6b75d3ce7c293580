"""The settings that define what training maximises."""

from typing import Literal

from llmm_core.options import Options, option


class ObjectiveSettings(Options):
    """The part of the training settings that the optimisers never see."""

    criterion: Literal["max", "max-numerator", "sum"] = option(
        "max",
        "How training scores a patch. 'max' uses only the density that fits it best (thesis, "
        "equation 3.23). 'sum' adds up all densities (3.20). 'max-numerator' uses the best density "
        "for the true class, and the sum for the comparison with all classes (3.24).",
    )
    regularisation: float = option(
        0,
        "The strength of the penalty on large parameters (thesis, equation 3.32). A higher value "
        "works against overfitting, which is learning the training images by heart.",
        common=True,
        ge=0,
        lt=1,
    )
    mirror: bool | None = option(
        False,
        "Also learn from each image with left and right swapped. If it is not set, this is done "
        "unless the training images show that left and right matter.",
        common=True,
    )
    balance: bool = option(
        False, "Give every class the same weight in training, even if some have far fewer images."
    )
    smoothing: float = option(
        0,
        "Label smoothing: this fraction of each label is spread evenly over all classes. It keeps "
        "the model from becoming too confident.",
        ge=0,
        lt=1,
    )
    patch_weight: float = option(
        1,
        "The weight of a second aim of training, beside the right answer for each image. This aim "
        "is that every patch keeps the density that it had at the start, and gives no evidence for "
        "a wrong class.",
        ge=0,
        le=1000,
        when={"model.silent": (True,)},
    )
    patch_share: float = option(
        1,
        "The fraction of each image's patches that training uses. They are chosen at random, and "
        "the optimiser 'adam' chooses new ones at every step. A smaller fraction is faster.",
        gt=0,
        le=1,
    )
    norm: float | None = option(
        None,
        "After every step, the vector of all parameters is scaled to this length. If it is not "
        "set, it is not scaled.",
        gt=0,
        le=10**12,
    )

"""The settings that define what training maximises."""

from typing import Literal

from llmm_core.options import Options, option


class ObjectiveSettings(Options):
    """The part of the training settings that the optimisers never see."""

    criterion: Literal["max", "max-numerator", "sum"] = option(
        "max",
        "Score each patch by its best density (3.23), do so for the true class alone (3.24), "
        "or sum over the densities (3.20).",
    )
    regularisation: float = option(
        0,
        "The weight of the penalty on large parameters (3.32). It works against overfitting.",
        common=True,
        ge=0,
        lt=1,
    )
    mirror: bool | None = option(
        False,
        "Learn from mirror images too. If it is not set, mirror images are used unless the "
        "training images show that left and right matter.",
        common=True,
    )
    balance: bool = option(False, "Let rare classes count as much as common ones.")
    smoothing: float = option(
        0, "The share of each label that is spread over all classes.", ge=0, lt=1
    )
    patch_weight: float = option(
        1,
        "How much single patches count beside whole images. They are asked to stay with the "
        "density that they started in, and to be silent for the wrong classes.",
        ge=0,
        le=1000,
        when={"model.silent": (True,)},
    )
    patch_share: float = option(
        1,
        "Learn from this random share of each image's patches. Adam draws it anew at every step.",
        gt=0,
        le=1,
    )
    norm: float | None = option(
        None,
        "Scale the parameters to this length after every step.",
        gt=0,
        le=10**12,
    )

"""The values that count as white in images deeper than 8 bits."""

from llmm_core.options import Options, option


class WhiteLevels(Options):
    """Shared by all images of a data set, so that a dark one stays darker than a bright one."""

    integer: int | None = option(
        None, "White in images of deep integers. Filled in from the training data.", gt=0
    )
    real: float | None = option(
        None, "White in floating-point images. Filled in from the training data.", gt=0
    )

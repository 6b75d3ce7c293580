"""The values that count as white in images of more than 8 bits."""

import math

from llmm_core.options import Options, option


class WhiteLevels(Options):
    """Shared by all images of a data set, so that a dark one stays darker than a bright one."""

    integer: int | None = option(
        None, "White in integer images of more than 8 bits. Filled in from the training data.", gt=0
    )
    real: float | None = option(
        None, "White in floating-point images. Filled in from the training data.", gt=0
    )

    def level(self, peak: int | float) -> int | float:
        """White for an image whose brightest value is `peak`: the shared level, or its own."""
        return (self.integer if isinstance(peak, int) else self.real) or full_scale(peak)


def full_scale(peak: int | float) -> int | float:
    """The top of the usual range that holds `peak`: 0 to 1, or 8, 10, 12, 14, 16… bits.

    One picture then looks the same however it was stored. Floats that would fill less than a
    quarter of such a range are on a scale of their own, and their peak is white.
    """
    bits = max(8, math.ceil(peak).bit_length())
    top = 2 ** (bits + bits % 2) - 1
    if isinstance(peak, int):
        return top
    usual = 1.0 if peak <= 1 else float(top)
    return peak if 0 < peak < usual / 4 else usual

"""How objects are found in larger images (section 3.6).

The size of a box is the side of a square of its area, and its shape is its width over its height.
"""

from typing import Annotated

from pydantic import Field

from llmm_core.options import Options, option

_ON = {"enabled": (True,)}


class DetectionSettings(Options):
    """The search with sliding windows. Training fills in what is left open."""

    enabled: bool = option(False, "Learn to find objects and box them, not to label whole images.")
    threshold: float | None = option(
        None,
        "Boxes with lower log odds are weak. With none, it is chosen on held-out images.",
        ge=-1000,
        le=1000,
        when=_ON,
    )
    smallest: tuple[Annotated[float, Field(ge=4, le=100_000)], ...] = option(
        (),
        "The least size that is searched, as the side of a square: one for all classes, or one "
        "each. With none, a little under the training objects'.",
        unit="px",
        when=_ON,
    )
    largest: float | None = option(
        None,
        "The greatest size that is searched. With none, the whole image.",
        unit="px",
        ge=4,
        le=100_000,
        when=_ON,
    )
    shapes: tuple[Annotated[float, Field(ge=0.05, le=20)], ...] = option(
        (),
        "The width over the height of each window. With none, those of the training objects.",
        max_length=8,
        when=_ON,
    )
    margin: float | None = option(
        None,
        "How far a window reaches past each side of its box, as a share of the box. "
        "With none, an eighth for whole images and 0 for crops.",
        ge=0,
        le=1,
        when=_ON,
    )
    stride: int = option(
        4, "How far a window moves, when scaled to image.size.", unit="px", ge=1, le=64, when=_ON
    )
    sizes_per_octave: int = option(
        5, "The sizes that are searched from one size to its double.", ge=1, le=16, when=_ON
    )
    overhang: float = option(
        0.25, "The share of a box that may lie past the image's edge.", ge=0, le=0.5, when=_ON
    )
    overlap: float = option(
        0.3,
        "Of two boxes of one class with more intersection over union, the weaker is dropped.",
        gt=0,
        le=1,
        when=_ON,
    )
    regions: bool = option(
        True,
        "Start with each density in charge of one region of the window, not by training.start.",
        when=_ON,
    )
    rounds: int = option(
        2, "How often the model is trained further on its own false alarms.", ge=0, le=20, when=_ON
    )

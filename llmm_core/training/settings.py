"""How a log-linear model is started and trained."""

from typing import Literal

from llmm_core.options import option
from llmm_core.training.focus import Focus
from llmm_core.training.objective_settings import ObjectiveSettings
from llmm_core.training.optimisers import Optimiser, RProp


class TrainingSettings(ObjectiveSettings):
    """Discriminative training (sections 3.8 to 3.11)."""

    optimiser: Optimiser = option(RProp(), "How the parameters are improved.", common=True)
    steps: int = option(1500, "Passes over the training images.", common=True, ge=0, le=10**6)
    start: Literal["gmd", "parts", "regions", "splitting", "zero", "random", "signs"] = option(
        "gmd",
        "Start from the Gaussian mixture, from the parts of each class's object, from one density "
        "for each region (this needs positions), from one density that is trained and split in "
        "turns (3.10), from zero or at random. With signs, a search for small signs takes the "
        "place of all training.",
    )
    focus: Focus = option(
        "object",
        "What the densities stand for: the parts of an object that stands out from its image, "
        "the regions of a whole scene or texture, or the kinds of image in a mixed class.",
        when={"start": ("parts",)},
    )
    start_scale: float | None = option(
        None,
        "Multiply the converted Gaussians' parameters by this. Less makes a less confident start. "
        "If it is not set, a start that is too sure of its mistakes is scaled down as far as that "
        "helps.",
        gt=0,
        le=100,
        when={"start": ("gmd",)},
    )
    steps_between_splits: int = option(
        10, "Steps before each split.", ge=1, le=10**6, when={"start": ("splitting",)}
    )
    split_epsilon: float = option(
        0.01,
        "How far the halves of a split move apart.",
        ge=0,
        le=100,
        when={"start": ("splitting",)},
    )
    falsify_every: int | None = option(
        None,
        "Falsifying training (3.11): choose the worst images anew after this many steps.",
        ge=1,
        le=10**6,
    )
    falsify_share: float = option(
        0.5, "The share of the images that falsifying training chooses.", gt=0, le=1
    )

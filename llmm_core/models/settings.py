"""The choice of model, and how its Gaussians are grown (the `--init…` options of appendix A)."""

from typing import Literal, TypeAlias

from llmm_core.features.projection import Positions
from llmm_core.options import Options, option

Order: TypeAlias = Literal["first", "diagonal", "full"]
MOST_POWER = 16


class ModelSettings(Options):
    """What is learned."""

    kind: Literal["llmm", "gmd", "tied", "sum-rule", "words"] = option(
        "llmm",
        "The log-linear mixture, or for comparison: the Gaussian mixture, one whose densities all "
        "classes share (tied), one whose patches vote (sum-rule), or a bag of visual words.",
        title="Model",
        common=True,
    )
    densities: int = option(
        4,
        "The kinds of patch that each class can tell apart. One is a plain log-linear model.",
        common=True,
        ge=1,
        le=4096,
    )
    order: Order = option(
        "first",
        "Score a patch's values alone, their squares too, or all their products.",
        when={"kind": ("llmm",)},
    )
    positions: Positions = option(
        "none",
        "Let the model see where a patch lies in the image, and perhaps its size. With 'object', "
        "it finds the object first, and sees only the patches in its box and where they lie in it.",
        common=True,
    )
    gain: float | None = option(
        None,
        "An image's score is the mean of its patches' scores, times this number. If it is not "
        "set, the score is their sum.",
        gt=0,
        le=10_000,
    )
    silent: bool = option(
        False,
        "Give each class one more density, which scores 0. A patch that goes to it has no say.",
        title="Silent density",
        when={"kind": ("llmm",), "training.criterion": ("max",)},
    )
    power: float = option(
        1,
        "Pool the patches' scores by their power mean with this exponent. With 1, all count alike. "
        "With more, the strongest count most, so that a small object can decide.",
        title="Pooling power",
        ge=1,
        le=MOST_POWER,
        when={"kind": ("llmm",), "silent": (True,), "training.criterion": ("max",)},
    )
    fisher_densities: int = option(
        0,
        "Add the scores of a second-order model with this many tied densities (a Fisher vector).",
        ge=0,
        le=512,
        when={"kind": ("llmm",)},
    )
    fisher_ridge: float = option(
        0.4,
        "How firmly the weights of the Fisher vector are held to 0.",
        gt=0,
        le=1000,
        when={"kind": ("llmm",)},
    )

    @property
    def trainable(self) -> bool:
        """Whether it follows a gradient, and so can be trained further."""
        return self.kind in ("llmm", "words")


class GmdSettings(Options):
    """The Gaussian mixture, which is a classifier of its own and the start of the LLMM."""

    pooling: Literal["class", "cluster", "none"] = option(
        "class",
        "Share the variances among all classes and densities, among the densities of each class "
        "(cluster), or not at all. A first-order LLMM needs the first.",
    )
    split: Literal["all", "largest", "variance"] = option(
        "all", "Split every density each round, or only the fullest or the widest."
    )
    disturb: Literal["variance", "mean", "constant"] = option(
        "variance", "The halves of a split move apart by epsilon times the variance, mean or 1."
    )
    epsilon: float = option(0.01, "How far a split moves the means.", gt=0, le=10)
    iterations: int = option(10, "Re-estimations after each split.", ge=1, le=1000)
    least_patches: int = option(4, "A density with fewer patches is deleted.", ge=1, le=10**6)
    least_variance: float | None = option(
        None,
        "No variance may be smaller than this. If it is not set, it is a thousandth of the data's "
        "variance.",
        gt=0,
        le=10**12,
    )
    patches_per_density: int | None = option(
        None, "Fit on a random sample of this many patches a density, not on all.", ge=10
    )

    def rounds(self, densities: int) -> int:
        """The rounds of splitting that lead to this many densities."""
        return (densities - 1).bit_length() if self.split == "all" else densities - 1

    def sample_size(self, densities: int) -> int | None:
        return self.patches_per_density and self.patches_per_density * densities

"""The choice of model, and how its Gaussians are grown (the `--init…` options of appendix A)."""

from typing import Literal, TypeAlias

from llmm_core.features.projection import Positions
from llmm_core.options import Options, option

Order: TypeAlias = Literal["first", "diagonal", "full"]
MOST_POWER = 16


class ModelSettings(Options):
    """The kind and the size of the model."""

    kind: Literal["llmm", "gmd", "tied", "sum-rule", "words"] = option(
        "llmm",
        "The kind of model. 'llmm' is the log-linear mixture model. The others are for comparison: "
        "'gmd' is a Gaussian mixture for each class, 'tied' is one Gaussian mixture that all "
        "classes share, 'sum-rule' lets the patches vote, and 'words' is a bag of visual words.",
        title="Model",
        common=True,
    )
    densities: int = option(
        4,
        "The number of densities for each class. A density is one kind of patch that the model "
        "learns, such as the rim of a wheel. More densities need more images and more time.",
        common=True,
        ge=1,
        le=4096,
    )
    order: Order = option(
        "first",
        "How a density scores a patch. 'first' is a weighted sum of the patch's values. 'diagonal' "
        "also uses their squares. 'full' also uses the products of all pairs of values, and is "
        "much slower.",
        when={"kind": ("llmm",)},
    )
    positions: Positions = option(
        "none",
        "Whether the model uses the position of each patch. 'place' adds its position in the "
        "image, and 'place-and-size' also adds its size. With 'object', the model first finds the "
        "object, and then uses only the patches in its box and their positions in that box.",
        common=True,
    )
    gain: float | None = option(
        None,
        "The score of an image is the mean of its patches' scores, multiplied by this number. If "
        "it is not set, the score is the sum of the patches' scores.",
        gt=0,
        le=10_000,
    )
    silent: bool = option(
        False,
        "Give each class one more density, whose score is always 0. It takes the patches that do "
        "not matter, such as the background, so that they have no effect on the answer.",
        title="Silent density",
        when={"kind": ("llmm",), "training.criterion": ("max",)},
    )
    power: float = option(
        1,
        "The exponent of the power mean that combines the scores of the patches. With 1, all "
        "patches count equally. With a higher value, the strongest patches count most, so that a "
        "small object can decide the answer.",
        title="Pooling power",
        ge=1,
        le=MOST_POWER,
        when={"kind": ("llmm",), "silent": (True,), "training.criterion": ("max",)},
    )
    fisher_densities: int = option(
        0,
        "The number of Gaussians in the Fisher vector, which is a summary of the image's fine "
        "texture. Its scores are added to those of the densities. If this is 0, no Fisher vector "
        "is used.",
        ge=0,
        le=512,
        when={"kind": ("llmm",)},
    )
    fisher_ridge: float = option(
        0.4,
        "The strength of the ridge penalty on the weights of the Fisher vector. A higher value "
        "works against overfitting.",
        gt=0,
        le=1000,
        when={"kind": ("llmm",)},
    )

    @property
    def trainable(self) -> bool:
        """Whether it follows a gradient, and so can be trained further."""
        return self.kind in ("llmm", "words")


class GmdSettings(Options):
    """The Gaussian mixture (GMD). It is the start of training, and a simple classifier too."""

    pooling: Literal["class", "cluster", "none"] = option(
        "class",
        "Which Gaussians share their variances. With 'class', those of all classes do. With "
        "'cluster', those of the same class do. With 'none', each has its own. A first-order LLMM "
        "needs 'class'.",
    )
    split: Literal["all", "largest", "variance"] = option(
        "all",
        "Which densities are split in two in each round: 'all' of them, only the one with the most "
        "patches ('largest'), or only the one with the largest 'variance'.",
    )
    disturb: Literal["variance", "mean", "constant"] = option(
        "variance",
        "The direction in which the two halves of a split density move apart. Their means change "
        "by epsilon times the 'variance', times the 'mean', or times 1 ('constant').",
    )
    epsilon: float = option(
        0.01, "How far the two halves of a split density move apart.", gt=0, le=10
    )
    iterations: int = option(
        10,
        "The number of EM steps after each split. Each step fits the Gaussians to their patches "
        "again.",
        ge=1,
        le=1000,
    )
    least_patches: int = option(
        4, "A density is deleted if it has fewer patches than this.", ge=1, le=10**6
    )
    least_variance: float | None = option(
        None,
        "The smallest variance that a Gaussian may have. If it is not set, it is a thousandth of "
        "the variance of the data.",
        gt=0,
        le=10**12,
    )
    patches_per_density: int | None = option(
        None,
        "Fit the Gaussians to a random sample with this many patches for each density, which is "
        "faster. If it is not set, all patches are used.",
        ge=10,
    )

    def rounds(self, densities: int) -> int:
        """The rounds of splitting that lead to this many densities."""
        return (densities - 1).bit_length() if self.split == "all" else densities - 1

    def sample_size(self, densities: int) -> int | None:
        return self.patches_per_density and self.patches_per_density * densities

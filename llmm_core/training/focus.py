"""What the densities of a start from parts stand for. The clearest comes first."""

from typing import Literal, NamedTuple, TypeAlias

Focus: TypeAlias = Literal["object", "regions", "kinds"]


class Division(NamedTuple):
    """How a class's patches are divided among its densities."""

    #: The share of an image's highest w·x that a patch needs to take part. With 0, all do.
    threshold: float
    #: The share of an image's mean patch that is taken off before clustering.
    centring: float
    #: Multiplies `training.patch_weight`: how far training trusts the division.
    trust: float
    #: Multiplies the start's parameters. From a small start, the densities can move further.
    scale: float
    #: With fewer images in the median class, validation does not try it.
    least_images: int


DIVISIONS: dict[Focus, Division] = {
    "object": Division(threshold=0.7, centring=1, trust=0.7, scale=1, least_images=5),
    "regions": Division(threshold=0, centring=0.5, trust=0.1, scale=1, least_images=0),
    "kinds": Division(threshold=0, centring=0, trust=0, scale=0.2, least_images=50),
}

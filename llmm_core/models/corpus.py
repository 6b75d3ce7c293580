"""What a model sees of many images."""

from dataclasses import dataclass, field, replace

import numpy as np

from llmm_core.features.bags import Bags


@dataclass(frozen=True, eq=False)
class Corpus:
    """The bags of each feature type, with the right answers where they are known."""

    bags: tuple[Bags, ...]
    #: (images, questions), as `Dataset.truth` gives it.
    truth: np.ndarray
    #: The answers to each question: the classes, or 2 for a tag.
    choices: int
    #: By feature type, one row an image: its statistics under that type's `Codebook`.
    statistics: dict[int, Bags] = field(default_factory=dict)
    #: By feature type, one row a patch: for each question, the density that it should go to.
    targets: dict[int, Bags] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def questions(self) -> int:
        return self.truth.shape[1]

    @property
    def tags(self) -> bool:
        """Whether its classes are pairs (absent, present). A single tag is like two classes."""
        return self.questions > 1

    def members(self) -> np.ndarray:
        """(images, questions · choices): whether an image belongs to each class of the model."""
        return (self.truth[:, :, None] == np.arange(self.choices)).reshape(len(self), -1)

    def subset(self, images: np.ndarray | slice) -> "Corpus":
        return Corpus(
            tuple(bags.subset(images) for bags in self.bags),
            self.truth[images],
            self.choices,
            {feature: rows.subset(images) for feature, rows in self.statistics.items()},
            {feature: rows.subset(images) for feature, rows in self.targets.items()},
        )

    def sample(self, share: float, random: np.random.Generator, mirror: bool = False) -> "Corpus":
        """See `Bags.sample`."""
        draws = [bags.draw(share, random, mirror) for bags in self.bags]
        bags = tuple(own.sampled(draw) for own, draw in zip(self.bags, draws, strict=True))
        targets = {feature: own.sampled(draws[feature]) for feature, own in self.targets.items()}
        return Corpus(bags, self.truth, self.choices, self.statistics, targets)

    def with_mirrors(self) -> "Corpus":
        """Twice the images. Statistics already hold their image's mirror, where that is wanted."""
        twice = self.subset(np.tile(np.arange(len(self)), 2))
        return replace(twice, bags=tuple(bags.with_mirrors() for bags in self.bags))

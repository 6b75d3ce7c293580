"""What every descriptor does."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from llmm_core.data.dataset import Facts
from llmm_core.features.backbones import Backbone
from llmm_core.features.picture import Picture
from llmm_core.options import Options
from llmm_core.progress import Work


class BaseDescriptor(Options):
    """Turns each patch into a vector. `side` is the feature type's usual patch side."""

    #: Raise it when the output changes, so that cached features are not reused.
    version: ClassVar[int] = 1
    #: What one step of the stored values is worth, such as 1/255 for bytes in [0, 1].
    unit: ClassVar[float] = 1.0

    @property
    def backbone(self) -> Backbone | None:
        """The pretrained network that it runs, if any."""
        return None

    @abstractmethod
    def length(self, side: int) -> int:
        """The number of values a patch."""

    @abstractmethod
    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        """(points, length) in the narrowest type that holds them, for (points, 4) places."""

    def describe_alone(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        """`describe`, where the rest of the picture does not matter. A network then skips it."""
        return self.describe(picture, places, side)

    def mirror_order(self, side: int) -> np.ndarray:
        """`values[:, order]` describes the same patches mirrored left to right."""
        return np.arange(self.length(side))

    def applies_to(self, picture: Picture) -> bool:
        """A picture to which it does not apply gets no patches of its feature type."""
        return True

    def suited_to(self, facts: Sequence[Facts]) -> Self:
        """These settings with what the training images decide."""
        return self

    def ready(self) -> Work["BaseDescriptor"]:
        """Fetch what `describe` needs, and return these settings as the model must record them."""
        yield from ()
        return self

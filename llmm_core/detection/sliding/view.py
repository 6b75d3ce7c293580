"""What the patches of some windows see: scaled pixels, or a network's tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.tokens import sample_tokens
from llmm_core.detection.task import box_size_of, detection_of
from llmm_core.features.descriptors import Dinov2
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import Picture
from llmm_core.task.settings import Settings

#: Changes the (windows, height, width, …) pixels of windows with their surroundings.
Alteration: TypeAlias = Callable[[np.ndarray], np.ndarray]


@dataclass(eq=False)
class View:
    """Parts of an image, each scaled to `width` × `height` pixels, laid below each other."""

    settings: Settings
    pyramid: Pyramid
    #: (parts, 3): each one's left and top in the original, and its scale.
    parts: np.ndarray
    width: int
    height: int
    #: Tokens are not altered, as the network would have to run for every window.
    alter: Alteration | None = None
    _picture: Picture | None = None

    @property
    def picture(self) -> Picture:
        if self._picture is None:
            views = [
                self.pyramid.view(left, top, scale, self.width, self.height)
                for left, top, scale in self.parts.tolist()
            ]
            sheet = self.alter(np.stack(views)) if self.alter else views
            self._picture = Picture(np.concatenate(sheet))
        return self._picture

    def describe(self, feature: FeatureType, places: np.ndarray) -> np.ndarray:
        """(patches, length) stored values, for (patches, 4) places in `picture`."""
        if not isinstance(feature.descriptor, Dinov2):
            return feature.describe(self.picture, places)
        part, y = np.divmod(places[:, 1] + 0.5, self.height)
        own = self.parts[part.astype(int)]
        points = own[:, :2] + np.column_stack([places[:, 0] + 0.5, y]) * own[:, 2:]
        boxes = own[:, 2] * box_size_of(self.settings)
        wanted = detection_of(self.settings).token_side
        return sample_tokens(self.pyramid, feature.descriptor, wanted, points, boxes)

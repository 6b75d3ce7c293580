"""How much of a large picture a model sees: its smallest detail, and its region."""

import math
from typing import NamedTuple

import numpy as np

from llmm_core.data.dataset import Dataset
from llmm_core.data.images.source import Source
from llmm_core.features.picture import DETAIL_PIXELS, ImageSettings
from llmm_core.task.settings import Settings

#: Pictures that are shrunk by this factor along each side are worth a word.
_MUCH_SMALLER = 4
_DIMMED = 3


class Seen(NamedTuple):
    """A picture as a model gets it."""

    pixels: np.ndarray
    original_size: tuple[int, int]
    tiles: int

    @classmethod
    def of(cls, file: Source, image: ImageSettings) -> "Seen":
        picture = image.open(file)
        return cls(picture.pixels, picture.original_size, len(picture.tiles))

    @property
    def lost_below(self) -> int:
        """In pixels of the original: about the size under which things are lost."""
        zoom = math.sqrt(math.prod(self.pixels.shape[:2]) / math.prod(self.original_size))
        return round(DETAIL_PIXELS / zoom)


def shrinking(data: Dataset, image: ImageSettings) -> float:
    """By what factor a side of the usual picture of scanned `data` is shrunk, if that is much."""
    if image.tiled or image.scaling == "none" or not len(data):
        return 0
    factor = math.sqrt(np.median([each.width * each.height for each in data.facts])) / image.size
    return factor if factor >= _MUCH_SMALLER else 0


def with_view_of(settings: Settings, other: Settings) -> Settings:
    """With the detail and the region of the `other`. They belong to the data, not to a preset."""
    if not other.image.tiled:
        return settings
    view = {"detail": other.image.detail, "region": other.image.region}
    return settings.with_features(settings.image.model_copy(update=view), settings.features)


def dimmed_outside(photo: np.ndarray, region: tuple[float, ...]) -> np.ndarray:
    if not region:
        return photo
    left, top, right, bottom = np.rint(np.multiply(region, photo.shape[1::-1] * 2)).astype(int)
    dimmed = photo // _DIMMED
    dimmed[top:bottom, left:right] = photo[top:bottom, left:right]
    return dimmed

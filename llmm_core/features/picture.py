"""An image at the size at which its patches are cut."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, Literal, TypeVar

import cv2
import numpy as np

from llmm_core.data.images.decoding import ImageLike, read_image
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.scaling import resized, size_of_area
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.options import Options, option

T = TypeVar("T")

MAX_SCALED_PIXELS = 16_000_000
MAX_SCALED_SIDE = 16_000


class _Scaling(Options):
    """How images are brought to a common size."""

    scaling: Literal["area", "height", "square", "none"] = option(
        "height", "Scale every image to one area, to one height, to a square, or not at all."
    )
    size: int = option(
        225,
        "The height, or the side of a square of that area.",
        unit="px",
        ge=16,
        le=4000,
        when={"scaling": ("area", "height", "square")},
    )

    def scaled_size(self, width: int, height: int) -> tuple[int, int]:
        """(width, height) after scaling."""
        match self.scaling:
            case "square":
                scaled = self.size, self.size
            case "area":
                scaled = size_of_area(width, height, self.size)
            case "height":
                scaled = max(1, round(width * (self.size / height))), self.size
            case "none":
                scaled = width, height
        if math.prod(scaled) > MAX_SCALED_PIXELS or max(scaled) > MAX_SCALED_SIDE:
            raise UnreadableImageError(
                f"{width}×{height} would become {scaled[0]}×{scaled[1]} with image.scaling "
                f"'{self.scaling}'; the limit is {MAX_SCALED_SIDE:,} pixels a side "
                f"and {MAX_SCALED_PIXELS // 10**6} megapixels"
            )
        return scaled


class ImageSettings(DecodingSettings, _Scaling):
    """How images are read, and brought to a common size."""

    @property
    def reading(self) -> DecodingSettings:
        """Without the scaling: equal for all settings that read a file alike."""
        values = {name: getattr(self, name) for name in DecodingSettings.model_fields}
        return DecodingSettings.model_construct(**values)

    def open(self, source: ImageLike) -> "Picture":
        """Read `source` at the common size. Raises `UnreadableImageError`."""
        image = read_image(source, self, at_least=self.scaled_size)
        size = self.scaled_size(image.width, image.height)
        return Picture(resized(image.pixels, *size), (image.width, image.height))


class Deriving:
    """Keeps what is derived from it."""

    def __init__(self) -> None:
        self._derived: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Lets detectors, descriptors and threads share a result, such as a scale space."""
        if key not in self._derived:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._derived:
                    self._derived[key] = compute()
        return self._derived[key]


class Picture(Deriving):
    """uint8 pixels, (height, width) or (height, width, RGB), and what was derived from them."""

    def __init__(self, pixels: np.ndarray, original_size: tuple[int, int] | None = None) -> None:
        super().__init__()
        self.pixels = np.require(pixels, requirements=["C", "W"])
        self.height, self.width = pixels.shape[:2]
        self.original_size = original_size or (self.width, self.height)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy derives its own results."""
        return Picture, (self.pixels, self.original_size)

    @property
    def grey(self) -> np.ndarray:
        if self.pixels.ndim == 2:
            return self.pixels
        return self.derived("grey", lambda: cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))

    @property
    def colour(self) -> np.ndarray:
        if self.pixels.ndim == 3:
            return self.pixels
        return self.derived("colour", lambda: cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB))

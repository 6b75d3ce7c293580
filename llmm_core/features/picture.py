"""An image at the size at which its patches are cut."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Annotated, Any, Literal, TypeVar

import cv2
import numpy as np
from pydantic import Field, field_validator

from llmm_core.data.images.decoding import ImageLike, read_image
from llmm_core.data.images.reading import DEFAULT_READING, DecodingSettings
from llmm_core.data.images.scaling import USUAL_SIDE, resized, size_of_area
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.features.tiling import CELL, Rectangle, Tile, in_rounds, tiles_over
from llmm_core.options import Options, option
from llmm_core.progress import Work

T = TypeVar("T")

MAX_SCALED_PIXELS = 16_000_000
MAX_SCALED_SIDE = 16_000
#: The smallest detail keeps this many pixels, which is about the smallest patch of any preset.
DETAIL_PIXELS = 12
#: The least share of the width and of the height that a region can have.
LEAST_REGION = 0.01
LARGE_PIXELS, _LARGE_SCALED_PIXELS = 25_000_000, 2_000_000
_WHOLE = (0.0, 0.0, 1.0, 1.0)
#: A region of up to this many times the common area stays in one piece, like an ordinary picture.
_LARGEST_UNCUT = 2
_TILES_A_THREAD = 3


class _Scaling(Options):
    """How images are brought to a common size."""

    scaling: Literal["area", "height", "square", "none"] = option(
        "height",
        "How images are scaled. 'area' and 'height' keep the shape of an image, and give all "
        "images the same area or the same height. 'square' stretches each to a square. 'none' "
        "keeps the original size.",
    )
    size: int = option(
        225,
        "The size of the scaled images. It is their height or, with the scaling 'area', the side "
        "of a square that has the same area. A larger size shows finer detail and takes more time.",
        unit="px",
        ge=16,
        le=4000,
        when={"scaling": ("area", "height", "square")},
    )
    detail: float | None = option(
        None,
        "The size of the smallest thing that matters, in pixels of the original image. Large "
        "images then keep enough pixels to show it, and are processed in tiles. If it is not set, "
        "every image is scaled to the common size.",
        title="Smallest detail",
        unit="px",
        common=True,
        ge=1,
        le=100_000,
    )
    region: tuple[Annotated[float, Field(ge=0, le=1)], ...] = option(
        (),
        "The part of every image that the model looks at. Give its left, top, right and bottom "
        "edge as fractions of the width and height, such as [0.25, 0, 0.75, 1]. If it is empty, "
        "the whole image is used.",
        max_length=4,
    )

    @field_validator("region")
    @classmethod
    def _check_region(cls, edges: tuple[float, ...]) -> tuple[float, ...]:
        if not edges or edges == _WHOLE:
            return ()
        if len(edges) < 4 or min(edges[2] - edges[0], edges[3] - edges[1]) < LEAST_REGION - 1e-9:
            raise ValueError(
                f"needs left, top, right and bottom, at least {LEAST_REGION} apart, "
                "such as [0.25, 0, 0.75, 1]"
            )
        return edges

    @property
    def tiled(self) -> bool:
        """Whether pictures are looked at through tiles, even if one is enough."""
        return self.detail is not None or bool(self.region)

    def tiles(self, width: int, height: int) -> tuple[Tile, ...]:
        """Of a picture that has been scaled to this size."""
        if not self.tiled:
            whole = Rectangle(0, 0, width, height)
            return (Tile(whole, whole),)
        left, top, right, bottom = self.region or _WHOLE
        (left, right), (top, bottom) = _cells(left, right, width), _cells(top, bottom, height)
        area = Rectangle(left, top, right, bottom)
        if self.detail is None and area.area <= _LARGEST_UNCUT * self.size**2:
            return (Tile(area, area),)
        return tiles_over(area, self.size)

    def is_large(self, width: int, height: int) -> bool:
        """Whether such an original takes long, or too much memory for one on each core."""
        scaled = math.prod(self.scaled_size(width, height))
        return width * height > LARGE_PIXELS or scaled > _LARGE_SCALED_PIXELS

    def scaled_size(self, width: int, height: int) -> tuple[int, int]:
        """(width, height) of the whole picture after scaling."""
        if self.tiled:
            zoom = self._zoom(width, height)
            across, down = (CELL * max(1, round(side * zoom / CELL)) for side in (width, height))
            return across, down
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

    def _zoom(self, width: int, height: int) -> float:
        """Brings the region to the common size, or nearer if the detail needs that."""
        left, top, right, bottom = self.region or _WHOLE
        wide, high = (right - left) * width, (bottom - top) * height
        side = high if self.scaling == "height" else math.sqrt(wide * high)
        zoom = 1 if self.scaling == "none" else self.size / side
        if self.detail is not None:
            zoom = max(zoom, min(1, DETAIL_PIXELS / self.detail))
        return min(zoom, max(1, math.sqrt(MAX_SCALED_PIXELS / (width * height))))


def _cells(start: float, stop: float, pixels: int) -> tuple[int, int]:
    """The edges of cells that are nearest to two shares of an axis, with a cell between them."""
    count = pixels // CELL
    first = min(round(start * count), count - 1)
    return CELL * first, CELL * max(first + 1, round(stop * count))


class ImageSettings(DecodingSettings, _Scaling):
    """How images are read, and brought to a common size."""

    @property
    def reading(self) -> DecodingSettings:
        """Without the scaling: equal for all settings that read a file alike."""
        values = {name: getattr(self, name) for name in DecodingSettings.model_fields}
        return DecodingSettings.model_construct(**values)

    @property
    def is_usual(self) -> bool:
        """Whether an 8-bit file gives the pixels that the scan can keep."""
        scales_alike = (self.scaling, self.size) == ("area", USUAL_SIDE) and not self.tiled
        return scales_alike and self.key(wide=False) == DEFAULT_READING.key(wide=False)

    @property
    def untiled(self) -> "ImageSettings":
        return self.model_copy(update={"detail": None, "region": ()}) if self.tiled else self

    def open(self, source: ImageLike) -> "Picture":
        """Read `source` at the common size. Raises `UnreadableImageError`."""
        image = read_image(source, self, at_least=self.scaled_size)
        size = self.scaled_size(image.width, image.height)
        return self.picture(resized(image.pixels, *size), (image.width, image.height))

    def picture(self, scaled: np.ndarray, original_size: tuple[int, int]) -> "Picture":
        """Of pixels that already have the `scaled_size`."""
        return Picture(scaled, original_size, self.tiles(scaled.shape[1], scaled.shape[0]))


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

    def __init__(
        self,
        pixels: np.ndarray,
        original_size: tuple[int, int] | None = None,
        tiles: tuple[Tile, ...] = (),
    ) -> None:
        super().__init__()
        self.pixels = np.require(pixels, requirements=["C", "W"])
        self.height, self.width = pixels.shape[:2]
        self.original_size = original_size or (self.width, self.height)
        whole = Rectangle(0, 0, self.width, self.height)
        #: What is looked at. An ordinary picture is its own only tile.
        self.tiles = tiles or (Tile(whole, whole),)
        self.region = Rectangle(*self.tiles[0].own[:2], *self.tiles[-1].own[2:])
        self.is_whole = self.tiles[0].own == whole

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy derives its own results."""
        return Picture, (self.pixels, self.original_size, self.tiles)

    def cut(self, tile: Tile) -> "Picture":
        """What a tile sees. All that is derived from it goes when it does."""
        return self if self.is_whole else Picture(self.pixels[tile.seen.slices()])

    def through_tiles(self, look: Callable[["Picture", Tile], T]) -> Work[list[T]]:
        """`look(cut, tile)` for each tile in order, on all cores, a few tiles at a time."""
        return in_rounds(
            "Looking at tiles", lambda tile: look(self.cut(tile), tile), self.tiles, _TILES_A_THREAD
        )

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

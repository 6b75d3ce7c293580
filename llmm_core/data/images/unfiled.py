"""The sources that are not files: pictures in memory, and regions of other pictures."""

import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from llmm_core.data.images.decoding import ImageLike, read_image
from llmm_core.data.images.profiles import conversion
from llmm_core.data.images.reading import DEFAULT_READING, DecodingSettings
from llmm_core.data.images.source import Contents, Rendered, Source, Unfiled


@dataclass(frozen=True, eq=False)
class InMemory(Unfiled):
    """An array, a Pillow image or a file's bytes, such as a picture that was pasted."""

    image: Contents | Image.Image = field(repr=False)

    def contents(self) -> Contents:
        if isinstance(self.image, bytes | np.ndarray):
            return self.image
        decoded = read_image(self.image, DecodingSettings(profiles=False))
        # More than 8 bits and a profile stay, as the model's settings decide what becomes of them.
        if decoded.ranges:
            return np.asarray(self.image)
        if not conversion(profile := self.image.info.get("icc_profile"), self.image.mode):
            return decoded.pixels
        is_inks = self.image.mode == "CMYK"
        upright = (
            ImageOps.exif_transpose(self.image) if is_inks else Image.fromarray(decoded.pixels)
        )
        upright.save(file := io.BytesIO(), "TIFF", icc_profile=profile, compression="raw")
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Region(Unfiled):
    """A rectangle of another source at a given size. Past the edge, the edge is repeated."""

    whole: Source
    #: x, y, width and height, in pixels of the upright original.
    place: tuple[float, float, float, float]
    #: The width and the height that it is scaled to.
    size: tuple[int, int]
    reading: DecodingSettings = DEFAULT_READING

    def contents(self) -> Contents:
        import cv2

        x, y, width, height = self.place
        zoom = np.divide(self.size, (width, height))

        def needed(*original: int) -> tuple[int, int]:
            across, down = np.ceil(np.minimum(zoom, 1) * original).astype(int).tolist()
            return across, down

        image = read_image(self.whole, self.reading, at_least=needed)
        sides = needed(image.width, image.height)
        pixels = cv2.resize(image.pixels, sides, interpolation=cv2.INTER_AREA)
        scale = zoom * (image.width, image.height) / sides
        # Pixel centres lie at whole numbers, and edges half a pixel off.
        transform = np.column_stack([np.diag(scale), (scale - 1) / 2 - zoom * (x, y)])
        cut = cv2.warpAffine(pixels, transform, self.size, borderMode=cv2.BORDER_REPLICATE)
        return cut.view(Rendered)


def as_source(image: ImageLike, name: str = "the image") -> Source:
    """`name` is for an image that has none of its own."""
    if isinstance(image, Path | Unfiled):
        return image
    return Path(image) if isinstance(image, str) else InMemory(name, image)

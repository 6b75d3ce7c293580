"""What an image file says before its pixels, for formats whose boxes depend on it."""

from contextlib import suppress
from pathlib import Path

from PIL import Image

from llmm_core.data.images.decoding import size_of
from llmm_core.data.images.exif import orientation_of
from llmm_core.data.images.pillow_settings import without_warnings
from llmm_core.data.images.source import UnreadableImageError

#: Enough for the header of nearly every file, with its EXIF data.
_OPENING_BYTES = 1 << 17


def upright_size(file: Path) -> tuple[int, int]:
    """(width, height) as a viewer shows it. Raises `UnreadableImageError`."""
    with suppress(UnreadableImageError, OSError), file.open("rb") as stream:
        if (opening := stream.read(_OPENING_BYTES)).startswith((b"\xff\xd8", b"\x89PNG")):
            return size_of(opening)
    return size_of(file)


def exif_orientation(file: Path) -> int:
    with (
        suppress(Exception),
        without_warnings(),
        Image.open(file, formats=["JPEG", "PNG"]) as image,
    ):
        return orientation_of(image)
    return 1

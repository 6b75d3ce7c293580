"""What an image file says before its pixels, for formats whose boxes depend on it."""

from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.pillow_settings import without_warnings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.errors import InputError

#: Enough for the header of nearly every file, with its EXIF data.
_OPENING_BYTES = 1 << 17


class _SizeKnownError(InputError):
    """Stops the decoder, which has told the width and the height."""


def _stop(width: int, height: int) -> tuple[int, int]:
    raise _SizeKnownError(width, height)


def upright_size(file: Path) -> tuple[int, int]:
    """(width, height) as a viewer shows it. Raises `UnreadableImageError`."""
    try:
        with suppress(UnreadableImageError, OSError), file.open("rb") as stream:
            if (opening := stream.read(_OPENING_BYTES)).startswith((b"\xff\xd8", b"\x89PNG")):
                read_image(opening, at_least=_stop)
        image = read_image(file, at_least=_stop)
    except _SizeKnownError as known:
        return known.args[0], known.args[1]
    return image.width, image.height


def exif_orientation(file: Path) -> int:
    with (
        suppress(Exception),
        without_warnings(),
        Image.open(file, formats=["JPEG", "PNG"]) as image,
    ):
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    return 1

"""The sizes past which input is refused, before any time or memory is spent on it."""

from pathlib import Path

from llmm_core.errors import InputError

MIN_SIDE = 8
MAX_PIXELS = 250_000_000
MAX_CHANNELS = 512
#: The slices or frames of a stack, and the pages of a TIFF.
MAX_PLANES = 10_000
MAX_PLANE_VALUES = 4 * MAX_PIXELS
MAX_STACK_VALUES = 2_000_000_000
MAX_FILE_BYTES = 2_000_000_000
MAX_LIST_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 20_000_000_000
MAX_ARCHIVE_FILES = 1_500_000
MAX_CLASSES = 2_000
MAX_IMAGES = 500_000


def refuse_too_many(source: Path, *, images: int = 0, classes: int = 0) -> None:
    if images > MAX_IMAGES:
        raise InputError(f"{source}: has more images than the limit of {MAX_IMAGES:,}")
    if classes > MAX_CLASSES:
        raise InputError(f"{source}: has {classes:,} classes; the limit is {MAX_CLASSES:,}")

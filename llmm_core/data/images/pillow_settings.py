"""What Pillow offers only for the whole process, changed for no longer than an image is read."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from PIL import Image

from llmm_core.data.limits import MAX_PIXELS
from llmm_core.shared_setting import SharedSetting

_IGNORE = ("ignore", None, Warning, re.compile(r"(PIL\.(Image|\w+ImagePlugin)|pydicom\..*)\Z"), 0)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Pillow's and pydicom's are about metadata that we do not use, and sizes that we check.

    `warnings.catch_warnings` would undo what other threads do to the filters meanwhile.
    """
    filters: Any = warnings.filters
    filters.insert(0, _IGNORE)
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(_IGNORE)


@SharedSetting
def our_pixel_limit() -> Iterator[None]:
    """For the rare image that is past Pillow's limit, which is below ours."""
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
    yield
    Image.MAX_IMAGE_PIXELS = usual

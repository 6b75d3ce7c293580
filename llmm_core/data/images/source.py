"""Where a picture comes from: a file, or something that stands in for one."""

import os
import stat
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from llmm_core.cache import content_digest, stage_key
from llmm_core.data.images.finding import is_video
from llmm_core.data.images.formats import PILLOW_FORMATS, unsupported, unsupported_by_name
from llmm_core.data.images.pillow_settings import without_warnings
from llmm_core.data.limits import MAX_FILE_BYTES
from llmm_core.errors import InputError

#: What a source holds: a file's bytes, or grey or RGB pixels.
Contents: TypeAlias = bytes | np.ndarray

_A_VIDEO = "a video, not an image: 'classifire predict' and 'run_batch' classify its frames"


class Rendered(np.ndarray):
    """Pixels that were read with a model's settings, which must not be applied a second time."""


class UnreadableImageError(InputError):
    """The message is the reason alone: callers add the file's name."""


@dataclass(frozen=True, eq=False)
class Unfiled(ABC):
    """A picture that is not a file of its own. A new kind of source derives from this."""

    #: What lists and messages call it, as they call a file by its name.
    name: str

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def contents(self) -> Contents:
        """Raises `UnreadableImageError`."""


Source: TypeAlias = Path | Unfiled


def contents_of(source: Source) -> Contents:
    """Raises `UnreadableImageError`."""
    return file_contents(source) if isinstance(source, Path) else source.contents()


def content_key(contents: Contents) -> str:
    """What identifies a picture wherever it lies and whatever it is called."""
    if isinstance(contents, bytes):
        return content_digest(contents)
    if contents.dtype.hasobject:
        raise UnreadableImageError("an array of objects is not an image")
    kind = "rendered" if isinstance(contents, Rendered) else contents.dtype.str
    return stage_key(content_digest(contents.tobytes()), contents.shape, kind)


def short_name(source: Source) -> str:
    """With its folder, but without telling where that lies."""
    return str(Path(*source.parts[-2:])) if isinstance(source, Path) else source.name


def file_contents(path: Path | str) -> bytes:
    """The bytes of an image file. Raises `UnreadableImageError`."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode) and not os.access(path, os.R_OK):
            raise UnreadableImageError("a folder that cannot be opened")
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableImageError("not a file")
        named = Path(path)
        if (kind := unsupported_by_name(named.name)) and not _pillow_knows(path):
            raise UnreadableImageError(unsupported(kind))
        if is_video(named) and not _pillow_knows(path):
            raise UnreadableImageError(_A_VIDEO)
        if status.st_size > MAX_FILE_BYTES:
            raise UnreadableImageError(f"larger than the limit of {MAX_FILE_BYTES // 10**9} GB")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()
    except FileNotFoundError:
        raise UnreadableImageError("no such file") from None
    except OSError as error:
        raise UnreadableImageError(f"cannot be read: {error.strerror or error}") from None
    except MemoryError:
        raise UnreadableImageError("does not fit in memory") from None


def _pillow_knows(path: Path | str) -> bool:
    """Whether the header is that of an ordinary format, whatever the name claims."""
    try:
        with without_warnings(), Image.open(path, formats=PILLOW_FORMATS):
            return True
    except Exception:  # Decoders raise nearly anything on other formats.
        return False

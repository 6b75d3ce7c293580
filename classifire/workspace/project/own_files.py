"""The files that the window keeps for itself, in the user's folder for applications' data."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from llmm_core.atomic import replacing
from llmm_core.cache import content_digest
from llmm_core.data.dataset import Sample
from llmm_core.data.frames import VideoFrame
from llmm_core.data.images.source import Source
from llmm_core.data.images.unfiled import InMemory
from llmm_core.user_folders import data_folder

_JPEG_START = b"\xff\xd8"


def keep(contents: bytes, kind: str, suffix: str) -> Path:
    """Named by its content, so that whatever points at it stays true."""
    path = data_folder(kind) / _name(contents, kind, suffix)
    # Windows cannot replace a file that is open, as it may be in a spreadsheet.
    if not (path.exists() and path.read_bytes() == contents):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(contents)
    return path


@dataclass(frozen=True, eq=False)
class Pasted(InMemory):
    """A pasted PNG or a camera's JPEG. The project holds its bytes, which also give its name."""

    image: bytes = field(repr=False)

    @classmethod
    def of(cls, image: bytes) -> "Pasted":
        return cls(_name(image, *_kind_and_suffix(image)), image)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pasted) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)


def as_file(source: Source) -> Source:
    """For a table or a copy, which needs a file: a pasted picture or a frame gets one now."""
    if isinstance(source, Pasted):
        return keep(source.image, *_kind_and_suffix(source.image))
    return keep(source.as_png(), "frame", ".png") if isinstance(source, VideoFrame) else source


def with_file(sample: Sample) -> Sample:
    return replace(sample, source=as_file(sample.source))


def _kind_and_suffix(image: bytes) -> tuple[str, str]:
    return ("frame", ".jpg") if image.startswith(_JPEG_START) else ("pasted", ".png")


def _name(contents: bytes, kind: str, suffix: str) -> str:
    return f"{kind}-{content_digest(contents)[:12]}{suffix}"

"""The frames of a video file as pictures, each known by its time."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from llmm_core.data.images.finding import is_video
from llmm_core.data.images.source import Contents, Source, Unfiled, UnreadableImageError, short_name
from llmm_core.data.video import Video
from llmm_core.errors import InputError

USUAL_INTERVAL = 1.0
#: Times are kept in whole milliseconds.
_TICK = 0.001
#: A video may end this much before its stated end, in seconds and as a share, and still be whole.
_SLACK, _SLACK_SHARE = 2.0, 0.1


@dataclass(frozen=True, eq=False)
class VideoFrame(Unfiled):
    video: Path
    seconds: float
    #: While it is being judged. Otherwise the video is opened again for them.
    pixels: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def of(cls, video: Path, seconds: float, pixels: np.ndarray | None = None) -> "VideoFrame":
        return cls(f"{video.name} at {time_text(seconds)} s", video, seconds, pixels)

    def __eq__(self, other: object) -> bool:
        same_video = isinstance(other, VideoFrame) and other.video == self.video
        return same_video and other.name == self.name  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self.video, self.name))

    def contents(self) -> Contents:
        if self.pixels is not None:
            return self.pixels
        try:
            with Video(self.video) as video:
                if video.go_to(self.seconds) is not None:
                    return video.pixels()
        except InputError as error:
            raise UnreadableImageError(str(error).removeprefix(f"{self.video}: ")) from error
        raise UnreadableImageError("the video breaks off before this time")

    def as_png(self) -> bytes:
        pixels = np.asarray(self.contents())
        return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


@dataclass(frozen=True, eq=False)
class Footage(VideoFrame):
    """A frame that also stands for the later ones, whose times only reading the video can tell."""

    every: float = field(kw_only=True)

    @classmethod
    def starting(cls, video: Path, seconds: float, every: float) -> "Footage":
        every = max(every, _TICK)
        name = f"{video.name} from {time_text(seconds)} s, every {every:g} s"
        return cls(name, video, seconds, every=every)

    def frames(self) -> Iterator[VideoFrame]:
        """With their pixels. Where the video is damaged, a last one that cannot be read."""
        due, every = self.seconds, self.every
        with suppress(InputError), Video(self.video) as video:
            while (seconds := video.go_to(due)) is not None:
                yield VideoFrame.of(self.video, seconds, video.pixels())
                due = round((math.floor((seconds + _TICK / 2) / every) + 1) * every, 3)
            if due and due >= video.seconds - max(_SLACK, _SLACK_SHARE * video.seconds):
                return
        yield VideoFrame.of(self.video, due)

    def expected(self) -> int:
        """About how many frames it has, by the length that the video states."""
        with suppress(InputError), Video(self.video) as video:
            stretches = (video.seconds - self.seconds) / max(self.every, 1 / video.rate)
            return max(0, math.ceil(round(stretches, 3)))
        return 0


def time_text(seconds: float) -> str:
    return f"{seconds:.3f}"


def file_of(source: Source) -> Source:
    """Of a frame, its video."""
    return source.video if isinstance(source, VideoFrame) else source


def group_of(source: Source) -> str | None:
    """The frames of one video stay on one side of every split."""
    return short_name(source.video) if isinstance(source, VideoFrame) else None


def check_interval(every: float) -> None:
    if not 0 <= every < math.inf:
        raise InputError(f"The time between frames must be 0 seconds or more, not {every:g}.")


def with_frames(sources: Iterable[Source], every: float) -> Iterator[Source]:
    """In the place of each video, its first frame in every stretch of `every` seconds.

    With 0, all its frames. Where a video is damaged, a last frame is given that cannot be read.
    """
    for source in sources:
        if isinstance(source, Path) and is_video(source):
            yield from Footage.starting(source, 0, every).frames()
        else:
            yield source


def with_pixels(sources: Iterable[Source]) -> Iterator[Source]:
    """The same, but a run of frames is read from its video in one pass."""
    for _, run in groupby(sources, file_of):
        with ExitStack() as stack:
            video = None
            for source in run:
                if isinstance(source, VideoFrame):
                    # A frame that is left without pixels says why when it is read.
                    with suppress(InputError):
                        video = video or stack.enter_context(Video(source.video))
                        if video.go_to(source.seconds) is not None:
                            source = replace(source, pixels=video.pixels())
                yield source

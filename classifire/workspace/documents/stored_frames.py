"""A video's frame in a project file: the video's name and a time, as in `clip.mp4#t=12.500`.

Footage also has the seconds between its frames, as in `clip.mp4#t=0.000&every=0.5`.
"""

import re
from pathlib import Path

from llmm_core.data.frames import Footage, VideoFrame, time_text
from llmm_core.data.images.finding import is_file, is_video
from llmm_core.data.images.source import Source

_FRAME = re.compile(r"(.+)#t=(\d+\.\d{3})(?:&every=(\d+(?:\.\d+)?(?:e\+\d+)?))?", re.DOTALL)


def frame_name(video: object, frame: VideoFrame) -> str:
    every = f"&every={frame.every}" if isinstance(frame, Footage) else ""
    return f"{video}#t={time_text(frame.seconds)}{every}"


def source_at(path: Path) -> Source:
    """The frame that a stored name stands for, or else the file."""
    found = _FRAME.fullmatch(path.name)
    if found and is_video(video := path.with_name(found[1])):
        if found[3]:
            return Footage.starting(video, float(found[2]), float(found[3]))
        return VideoFrame.of(video, float(found[2]))
    return path


def is_there(path: Path) -> bool:
    source = source_at(path)
    return is_file(source.video if isinstance(source, VideoFrame) else path)

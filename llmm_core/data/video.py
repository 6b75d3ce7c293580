"""The frames of a camera or of a video file."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypeAlias

import cv2
import numpy as np

from llmm_core.errors import InputError

#: A camera's number, from 0, or a video file.
Device: TypeAlias = int | Path

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"})
_USUAL_RATE = 30.0

# FFmpeg would print about every damaged frame.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def device_name(device: Device) -> str:
    return device.name if isinstance(device, Path) else f"Camera {device + 1}"


class Video:
    """An open device, which the end of a `with` releases. Raises `InputError` if it cannot open."""

    def __init__(self, device: Device) -> None:
        if isinstance(device, Path):
            if not device.is_file():
                raise InputError(f"{device}: no such file")
            # Absolute, or FFmpeg would take a name such as "rtsp:1.mp4" for an address. As bytes,
            # since OpenCV crashes on a name that is not valid Unicode.
            name = os.fsencode(device.absolute())
            self._capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)  # type: ignore[call-overload]
            problem = f"{device}: not a video, or damaged"
        else:
            self._capture = cv2.VideoCapture(device)
            problem = (
                f"{device_name(device)} cannot be opened. Check that it is plugged in, that no "
                "other program uses it, and that the system lets ClassiFIRE use cameras."
            )
        if not self._capture.isOpened():
            raise InputError(problem)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._capture.release()

    @property
    def rate(self) -> float:
        """Frames a second, or a usual rate if the device does not say."""
        stated = self._capture.get(cv2.CAP_PROP_FPS)
        return stated if math.isfinite(stated) and stated > 0 else _USUAL_RATE

    def frames(self) -> Iterator[np.ndarray]:
        """(height, width, RGB) bytes, until the file ends or the camera fails."""
        while (frame := self._capture.read()[1]) is not None:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

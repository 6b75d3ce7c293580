"""The frames of a camera or of a video file."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, TypeAlias

import cv2
import numpy as np

from llmm_core.errors import InputError

#: A camera's number, from 0, or a video file.
Device: TypeAlias = int | Path

_USUAL_RATE = 30.0
#: Up to this many seconds ahead, reading on is quicker than a jump to the last key frame.
_NEAR = 4.0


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
            self._opening: tuple[Any, ...] = os.fsencode(device.absolute()), cv2.CAP_FFMPEG
            problem = f"{device}: not a video, or damaged"
        else:
            self._opening = (device,)
            problem = (
                f"{device_name(device)} cannot be opened. Check that it is plugged in, that no "
                "other program uses it, and that the system lets ClassiFIRE use cameras."
            )
        self._capture = cv2.VideoCapture(*self._opening)
        if not self._capture.isOpened():
            raise InputError(problem)
        #: The time of the frame that `go_to` has reached.
        self._time: float | None = None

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

    @property
    def seconds(self) -> float:
        """The length that a file states."""
        return max(0.0, self._capture.get(cv2.CAP_PROP_FRAME_COUNT) / self.rate)

    def go_to(self, seconds: float) -> float | None:
        """To a file's first frame at or after that time, which it gives. None past the end."""
        now = self._time or 0.0
        # A file that states no length, as a browser's recording, has no index to jump by.
        if seconds < now or (seconds > now + _NEAR and self.seconds):
            self._jump_before(seconds)
        while self._time is None or self._time < seconds:
            if not self._grab():
                return None
        return self._time

    def pixels(self) -> np.ndarray:
        """(height, width, RGB) bytes of the frame that `go_to` has reached."""
        return cv2.cvtColor(self._capture.retrieve()[1], cv2.COLOR_BGR2RGB)

    def _jump_before(self, seconds: float) -> None:
        """OpenCV aims by the mean frame rate, and overshoots where a video's rate varies."""
        margin = 0.2
        while self.seconds and (aim := seconds - margin) > 0:
            self._time = None
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * aim)
            if self._grab() and self._time is not None and self._time <= seconds:
                return
            margin *= 4
        self._capture.open(*self._opening)
        self._time = None

    def _grab(self) -> bool:
        before, self._time = self._time, None
        if self._capture.grab():
            stated = round(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 3)
            # In some formats, the last frames state no time.
            is_stated = before is None or stated > before
            self._time = stated if is_stated else round((before or 0) + 1 / self.rate, 3)
        return self._time is not None

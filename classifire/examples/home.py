"""Where examples are kept. One is either all there or not there at all."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.user_folders import cache_folder

NOTE = "README.txt"


def write_picture(file: Path, pixels: np.ndarray) -> None:
    """Grey or RGB, in the format of its suffix. `cv2.imwrite` fails on some names in Windows."""
    file.parent.mkdir(parents=True, exist_ok=True)
    stored = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    file.write_bytes(cv2.imencode(file.suffix, stored)[1].data)


def made_once(name: str, note: str, fill: Callable[[Path], Work[None]]) -> Work[Path]:
    """The example `name` in the user's cache. If it is missing, `fill` writes it into a draft."""
    folder = cache_folder(f"examples/{name}")
    try:
        if (folder / NOTE).is_file():
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".", folder.parent, True) as scratch:
            draft = Path(scratch, folder.name)
            draft.mkdir()
            yield from fill(draft)
            (draft / NOTE).write_text(note, "utf-8")
            # Another window may have been quicker. What has no note was left by a disk cleaner.
            if not (folder / NOTE).is_file():
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error
    return folder

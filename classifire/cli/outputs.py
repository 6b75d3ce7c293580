"""Making sure that results can be written, before any work goes into them."""

import os
from collections.abc import Iterable
from pathlib import Path

from llmm_core.errors import InputError


def check_outputs(*outputs: Path | None, force: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse to replace a file without `force`, and an input even with it. Makes their folders."""
    paths = [path for path in outputs if path is not None]
    read = {os.path.realpath(path) for path in inputs if path is not None}
    written = [os.path.realpath(path) for path in paths]
    for path, place in zip(paths, written, strict=True):
        if place in read:
            raise InputError(f"{path}: is an input of this command; choose another name")
        if written.count(place) > 1:
            raise InputError(f"{path}: is named for two outputs")
        if path.is_dir():
            raise InputError(f"{path}: is a folder; name a file")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not an ordinary file")
        if path.exists() and not force:
            raise InputError(f"{path}: exists already; add --force to replace it")
    for path in paths:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            probe = path.with_name(f".{os.urandom(8).hex()}.part")
            probe.touch(exist_ok=False)
            probe.unlink()
        except OSError as error:
            cause = "its folder is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"{path}: cannot be written: {cause}") from error

"""Writing a file so that a crash or a full disk leaves the old one as it was."""

import io
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from llmm_core.errors import InputError


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    `durable` is for what cannot be made again: it follows a link, keeps the permissions,
    and waits for the disk, so that the contents also survive a power cut.
    """
    target = path.resolve() if durable and path.is_symlink() else path
    draft = target.with_name(f".{os.getpid()}-{threading.get_ident():x}-{time.time_ns():x}.part")
    try:
        with draft.open("x+b", io.DEFAULT_BUFFER_SIZE) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if durable and target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
        raise

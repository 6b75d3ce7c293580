"""The user's folders for this program. Containers and services often have no home to hold them."""

import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs


def lasting_cache(name: str = "") -> Path | None:
    """`name` in the user's cache folder, if it is there or can be made."""
    return _usable(platformdirs.user_cache_path, name)


def cache_folder(name: str = "") -> Path:
    """`lasting_cache`, or else a folder that goes when the process ends."""
    return lasting_cache(name) or Path(_passing_cache().name, name)


def data_folder(name: str) -> Path:
    """For what cannot be made again, so even a temporary one outlives the process."""
    return _usable(platformdirs.user_data_path, name) or Path(_spare_data(), name)


def can_write(folder: Path) -> bool:
    """Whether files can be put in `folder`, once it and its parents have been made."""
    nearest = next(filter(os.path.lexists, [folder, *folder.parents]), folder)
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


def _usable(usual: Callable[..., Path], name: str) -> Path | None:
    try:
        folder = usual("classifire", appauthor=False) / name
    except RuntimeError:  # The user has no home.
        return None
    # What is there may be read-only, such as the weights in a container's image.
    present = os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK)  # noqa: PTH112
    return folder if folder.is_absolute() and (present or can_write(folder)) else None


@cache
def _passing_cache() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="classifire-", ignore_cleanup_errors=True)


@cache
def _spare_data() -> str:
    return tempfile.mkdtemp(prefix="classifire-")

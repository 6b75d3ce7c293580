"""The files that the window keeps for itself, in the user's folder for applications' data."""

from pathlib import Path

from llmm_core.atomic import replacing
from llmm_core.cache import content_digest
from llmm_core.user_folders import data_folder


def own_folder(name: str) -> Path:
    return data_folder(name)


def keep(contents: bytes, kind: str, suffix: str) -> Path:
    """Named by its content, so that whatever points at it stays true."""
    path = own_folder(kind) / f"{kind}-{content_digest(contents)[:12]}{suffix}"
    # Windows cannot replace a file that is open, as it may be in a spreadsheet.
    if not (path.exists() and path.read_bytes() == contents):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(contents)
    return path

"""Finding a backbone's weights, and downloading them once."""

import hashlib
import os
import shutil
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from llmm_core.atomic import replacing
from llmm_core.download import Download
from llmm_core.errors import InputError
from llmm_core.features.backbones.backbone import Backbone
from llmm_core.progress import Work
from llmm_core.user_folders import cache_folder

HOW_TO_INSTALL = (
    "A pretrained network needs onnxruntime: run pip install onnxruntime or, if that has no "
    "release for this version of Python, use an older Python"
)

_FILE_NAME = "model.safetensors"
OTHER_WAY = f"or set CLASSIFIRE_WEIGHTS to a folder that holds its {_FILE_NAME}"


def is_installed() -> bool:
    """Whether the packages that run a network are there. It imports none of them."""
    return all(find_spec(name) for name in ("onnx", "onnxruntime", "safetensors"))


def own_folder() -> Path | None:
    """Where the user keeps weights, if they do."""
    asked = os.environ.get("CLASSIFIRE_WEIGHTS")
    return Path(os.path.expanduser(asked)) if asked else None  # noqa: PTH111 (it never raises)


def weights_path(backbone: Backbone) -> Path:
    """Where the weights are, or will be once they are downloaded."""
    if (folder := own_folder()) is None:
        return cache_folder(backbone.name) / _FILE_NAME
    named = folder / backbone.name / _FILE_NAME
    return named if os.path.exists(named) else folder / _FILE_NAME  # noqa: PTH110


def sha256_of(path: Path) -> str:
    """A file is read again only once it has changed."""
    try:
        status = path.stat()
        return _sha256(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"{path}: the weights cannot be read: {error.strerror}") from error


@lru_cache(maxsize=16)
def _sha256(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_downloaded(backbone: Backbone) -> bool:
    """Whether the published weights are there, and whole."""
    path = weights_path(backbone)
    return path.is_file() and sha256_of(path) == backbone.sha256


def fetch(backbone: Backbone, sha256: str = "") -> Work[None]:
    """Download the weights, unless they are there, the user keeps their own, or they won't do."""
    if own_folder() or is_downloaded(backbone):
        return
    if sha256 not in ("", backbone.sha256):
        raise InputError(
            f"descriptor.sha256: {sha256[:12]}… is not the published {backbone.title}; "
            f"set CLASSIFIRE_WEIGHTS to the folder that holds that {_FILE_NAME}"
        )
    path = weights_path(backbone)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot be created: {error.strerror}") from error
    with replacing(path) as file:
        yield from _obtain(backbone, file)


def _obtain(backbone: Backbone, file: BinaryIO) -> Work[None]:
    """From the Hub's own cache on this computer, or else from the Hub."""
    from huggingface_hub import hf_hub_url, try_to_load_from_cache

    # A mirror may have the main branch only. The hash decides either way.
    revisions = backbone.revision, "main"
    for revision in revisions:
        kept = try_to_load_from_cache(backbone.repository, _FILE_NAME, revision=revision)
        if isinstance(kept, str) and sha256_of(Path(kept)) == backbone.sha256:
            with Path(kept).open("rb") as source:
                shutil.copyfileobj(source, file)
            return
    urls = [hf_hub_url(backbone.repository, _FILE_NAME, revision=each) for each in revisions]
    download = Download(backbone.title, urls, backbone.sha256, backbone.file_bytes, OTHER_WAY)
    yield from download.into(file)

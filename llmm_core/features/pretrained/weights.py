"""Finding the publisher's weights, and downloading them once."""

import hashlib
import os
from collections.abc import Generator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from llmm_core.atomic import replacing
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

URL = "https://huggingface.co/facebook/dinov2-small/resolve/main/model.safetensors"
PUBLISHED_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
PUBLISHED_BYTES = 88_249_960
HOW_TO_INSTALL = 'DINOv2 needs the extra "deep": run pip install ".[deep]" in ClassiFIRE\'s folder'

_FILE_NAME = "model.safetensors"
_STAGE = "Downloading DINOv2"
_PATIENCE_SECONDS = 60
_OTHER_WAY = f"or set CLASSIFIRE_WEIGHTS to a folder that holds its {_FILE_NAME}"


def is_installed() -> bool:
    """Whether the extra's packages are there. It imports none of them."""
    return all(find_spec(name) for name in ("onnx", "onnxruntime", "safetensors"))


def cache_folder() -> Path:
    """Where the download and the prepared graph are kept."""
    return platformdirs.user_cache_path("classifire", appauthor=False) / "dinov2-small"


def weights_path() -> Path:
    """Where the weights are, or will be once they are downloaded."""
    return Path(os.environ.get("CLASSIFIRE_WEIGHTS") or cache_folder()).expanduser() / _FILE_NAME


def fetch(sha256: str) -> Work[None]:
    """Download the weights, unless they are there, the user keeps their own, or they won't do."""
    path = weights_path()
    if os.environ.get("CLASSIFIRE_WEIGHTS") or path.exists():
        return
    if sha256 not in ("", PUBLISHED_SHA256):
        raise InputError(
            f"descriptor.sha256: {sha256[:12]}… is not the published DINOv2; "
            f"set CLASSIFIRE_WEIGHTS to the folder that holds that {_FILE_NAME}"
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot be created: {error.strerror}") from error
    yield Progress(_STAGE, 0, PUBLISHED_BYTES)
    digest = hashlib.sha256()
    with replacing(path) as file, closing(_download()) as pieces:
        for piece in pieces:
            file.write(piece)
            digest.update(piece)
            if file.tell() > PUBLISHED_BYTES:
                break
            yield Progress(_STAGE, file.tell(), PUBLISHED_BYTES)
        if digest.hexdigest() != PUBLISHED_SHA256:
            raise InputError(f"{URL}: what arrived is not DINOv2; try again, {_OTHER_WAY}")


def _download() -> Generator[bytes, None, None]:
    import requests

    try:
        with requests.get(URL, stream=True, timeout=_PATIENCE_SECONDS) as response:
            if not response.ok:
                raise InputError(
                    f"{URL}: the server answered {response.status_code}; try later, {_OTHER_WAY}"
                )
            yield from response.iter_content(1 << 19)
    except requests.RequestException as error:
        raise InputError(
            f"{URL}: cannot be downloaded; check the internet connection, {_OTHER_WAY}"
        ) from error

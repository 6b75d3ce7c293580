"""The contents of a list or an annotation."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from llmm_core.data.limits import MAX_LIST_BYTES
from llmm_core.errors import InputError


def read_bytes(path: Path, at_most: int | None = None) -> bytes:
    """A list or annotation, which may be gzipped, as FIRE's are."""
    try:
        with path.open("rb") as file:
            zipped = file.peek(2)[:2] == b"\x1f\x8b"
            stream = gzip.GzipFile(fileobj=file) if zipped else file
            if at_most:
                return stream.read(at_most)
            blocks, size = [], 0
            while block := stream.read(1 << 20):
                blocks.append(block)
                if (size := size + len(block)) > MAX_LIST_BYTES:
                    raise InputError(f"{path}: is over the limit of {MAX_LIST_BYTES // 10**6} MB")
        return b"".join(blocks)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from None


def read_text(path: Path) -> str:
    """In UTF-8."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from None


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON: {error}") from None

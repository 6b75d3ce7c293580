"""The text of a list or an annotation."""

import gzip
import zlib
from pathlib import Path

from llmm_core.data.limits import MAX_LIST_BYTES
from llmm_core.errors import InputError


def read_text(path: Path) -> str:
    """A list or annotation, in UTF-8 and perhaps gzipped, as FIRE's are."""
    try:
        with path.open("rb") as file:
            zipped = file.peek(2)[:2] == b"\x1f\x8b"
            stream = gzip.GzipFile(fileobj=file) if zipped else file
            contents = bytearray()
            while block := stream.read(1 << 20):
                contents += block
                if len(contents) > MAX_LIST_BYTES:
                    raise InputError(f"{path}: is over the limit of {MAX_LIST_BYTES // 10**6} MB")
        return contents.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from None

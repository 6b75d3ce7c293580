"""The container of models and projects: a zip of one JSON document and `.npy` arrays.

Nothing is pickled, unpacked to disk or compressed. An array can therefore be no larger than
the file that holds it, whatever its header claims.
"""

import io
import json
import math
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from llmm_core.atomic import replacing
from llmm_core.errors import InputError

T = TypeVar("T")

_DOCUMENT = "contents.json"


def write_archive(path: Path, kind: str, version: int, contents: Mapping[str, Any]) -> None:
    """Save `contents`, a tree of JSON values and NumPy arrays, atomically."""
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store(array: object) -> dict[str, str]:
            if not isinstance(array, np.ndarray):
                raise TypeError(f"cannot save a {type(array).__name__}")
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), False)
            return {"$array": name}

        document = json.dumps({"kind": kind, "format": version, **contents}, default=store)
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)


def read_archive(path: Path, kind: str, version: int, build: Callable[[dict[str, Any]], T]) -> T:
    """Open a file of `kind` and format `version` or older, and `build` an object from it.

    Whatever `build` finds wrong with the contents is reported as damage to the file.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > path.stat().st_size or any(
                member.compress_type != zipfile.ZIP_STORED for member in members
            ):
                raise ValueError("it claims more data than it holds")
            document = archive.read(_DOCUMENT)
            head = json.loads(document)
            if head["kind"] != kind:
                raise InputError(f"{path}: this is a {head['kind']}, not a {kind}")
            if head["format"] > version:
                raise InputError(
                    f"{path}: saved in {kind} format {head['format']} by a newer ClassiFIRE; "
                    f"this one reads up to format {version}"
                )
            arrays = {
                m.filename: _array(archive.read(m)) for m in members if m.filename != _DOCUMENT
            }
        return build(json.loads(document, object_hook=lambda node: _resolved(node, arrays)))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except Exception as error:
        if path.suffix.lower() == ".onnx":
            raise InputError(
                f"{path}: an ONNX file is for other programs; open the ClassiFIRE {kind} instead"
            ) from error
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: not a ClassiFIRE {kind}, or damaged ({cause})") from error


def _resolved(node: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    name = node.get("$array")
    return arrays[name] if len(node) == 1 and isinstance(name, str) else node


def _array(contents: bytes) -> np.ndarray:
    """Unlike `np.load`, this checks the header's size against the bytes before allocating."""
    stream = io.BytesIO(contents)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if (
        dtype.kind not in "biuf"
        or math.prod(shape) * dtype.itemsize != len(contents) - stream.tell()
    ):
        raise ValueError("an array is not what its header claims")
    return np.frombuffer(contents, dtype, offset=stream.tell()).reshape(shape).copy()

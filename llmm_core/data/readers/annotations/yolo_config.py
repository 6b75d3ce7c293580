"""The files that name YOLO's classes and splits: data.yaml, or Darknet's obj.data and lists."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llmm_core.data.names import Role, role_of, typed_name
from llmm_core.data.readers.inventory import opening
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")
_NAMES_KEY = re.compile(rb"^(\xef\xbb\xbf)?(names|nc)\s*[:=]", re.MULTILINE)
_NAME_FILES = re.compile(r".*\.names|_?darknet\.labels|_?(classes|labels|labelmap)\.txt", re.I)


@dataclass(frozen=True)
class YoloConfig:
    names: dict[int, str] = field(default_factory=dict)
    #: For each role, its folders of images and its lists of images.
    splits: dict[Role, list[Path]] = field(default_factory=dict)
    #: Whether a box is followed by key points.
    has_keypoints: bool = False
    #: The files that were read for it.
    files: tuple[Path, ...] = ()
    #: The entries that lead nowhere.
    lost: tuple[str, ...] = ()


def is_config(file: Path) -> bool:
    return file.suffix.lower() in CONFIG_SUFFIXES and bool(_NAMES_KEY.search(opening(file)))


def is_name_list(name: str) -> bool:
    return bool(_NAME_FILES.fullmatch(name))


def read_names(file: Path) -> dict[int, str]:
    lines = map(typed_name, read_text(file).rstrip().splitlines())
    return {number: name for number, name in enumerate(lines) if name}


def read_config(file: Path) -> YoloConfig:
    entries = _darknet_entries(file) if file.suffix.lower() == ".data" else _yaml_entries(file)
    base, files, lost = str(entries.get("path") or ""), [file], []
    names = entries.get("names") or {}
    if isinstance(names, str):
        listing = _found(file.parent, base, names)
        files += [listing] if listing else []
        names = read_names(listing) if listing else {}
    try:
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        names = {int(number): typed_name(name) for number, name in numbered}
    except (ValueError, TypeError):
        raise InputError(f"{file}: 'names' must be a list of classes, or number them") from None
    splits: dict[Role, list[Path]] = {}
    for key, value in entries.items():
        if role := role_of(key):
            for entry in value if isinstance(value, list) else [value]:
                if str(entry) in ("", "null", "~", "None"):
                    continue
                if place := _found(file.parent, base, str(entry)):
                    splits.setdefault(role, []).append(place)
                else:
                    lost.append(f"'{key}: {entry}' in {file.name}")
    return YoloConfig(names, splits, "kpt_shape" in entries, tuple(files), tuple(lost))


def _yaml_entries(file: Path) -> dict[str, Any]:
    import yaml

    try:
        # This loader leaves every value as text, so a class called `no` keeps its name.
        entries = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file}: is not YAML: {' '.join(str(error).split())}") from None
    return entries if isinstance(entries, dict) else {}


def _darknet_entries(file: Path) -> dict[str, Any]:
    pairs = (line.partition("#")[0].partition("=") for line in read_text(file).splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs if value}


def _found(folder: Path, base: str, entry: str) -> Path | None:
    """Entries start from wherever the training ran, so the longest end that exists is meant."""
    entry, base = entry.replace("\\", "/"), base.replace("\\", "/")
    parts = [part for part in entry.split("/") if part not in ("", ".", "..")]
    # Roboflow writes `../train/images` for a folder beside the file.
    places = [folder.joinpath(*parts), folder / base / entry, folder / entry]
    places += [folder.joinpath(*parts[start:]) for start in range(1, len(parts))]
    found = next(filter(os.path.exists, places), None)
    return found and Path(os.path.normpath(found))

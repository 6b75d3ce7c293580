"""Local-feature files: the vectors of one feature type in one image."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llmm_core.fire.text import Lines, write_lines

MAGIC = "FIRE_localfeatures"
_ROW = "feature"
_PLACE_COLUMNS = 3
_UNUSED = ("subsampling", "padding", "numberOfFeatures", "varthreshold")


@dataclass(frozen=True, eq=False)
class LocalFeatures:
    #: (patches, dimensions) float32, in the detector's order.
    vectors: np.ndarray
    #: (patches, 3) whole numbers: the centre's column and row, and the radius that was cut.
    places: np.ndarray
    #: The radius to which patches were scaled, and their channels. Both are 0 for SIFT.
    winsize: int = 0
    zsize: int = 0
    filename: str = ""
    #: Width and height, which old files lack.
    image_size: tuple[int, int] | None = None


def read_local_features(path: Path, most: int | None = None) -> LocalFeatures:
    """The first `most` features of a file, or all."""
    lines = Lines(path)
    lines.words(MAGIC)
    header, filename, size = {"winsize": 0, "zsize": 0, "dim": -1}, "", None
    while (keyword := lines.keyword) in (*header, *_UNUSED, "filename", "imagesize"):
        if keyword in header:
            header[keyword] = lines.whole(keyword)
        elif keyword == "filename":
            filename = " ".join(lines.words(keyword))
        elif keyword == "imagesize":
            width, height = lines.numbers(keyword, 2)
            size = int(width), int(height)
        else:
            lines.words(keyword)
    count = lines.whole("features")
    winsize, zsize, dimensions = header.values()
    if dimensions < min(1, count):
        raise lines.fault("a 'dim' of 1 or more must come before 'features'")
    if count > lines.left:
        raise lines.fault(f"{count} features are announced, but only {lines.left} lines follow")
    rows = lines.raw(min(count, most or count))
    # FIRE 2.2 gives the dim of raw patches as if the radius were their side.
    raw = (2 * winsize + 1) ** 2 * zsize
    if rows and dimensions == winsize**2 * zsize:
        dimensions = raw if len(rows[0][1].split()) == 1 + _PLACE_COLUMNS + raw else dimensions
    table = _table(lines, rows, _PLACE_COLUMNS + dimensions)
    places, vectors = np.split(table, [_PLACE_COLUMNS], axis=1)
    return LocalFeatures(vectors, np.trunc(places), winsize, zsize, filename, size)


def _table(lines: Lines, rows: list[tuple[int, str]], columns: int) -> np.ndarray:
    """All rows at once. Only if that fails are they read one by one, to name the line at fault."""
    if not rows:
        return np.empty((0, columns), np.float32)
    if all(row.startswith((f"{_ROW} ", f"{_ROW}\t")) for _, row in rows):
        with suppress(ValueError):
            texts = [row[len(_ROW) :] for _, row in rows]
            table = np.loadtxt(texts, np.float32, comments=None, ndmin=2)
            if table.shape[1] == columns and np.isfinite(table).all():
                return table
    checked = []
    for number, row in rows:
        keyword, *words = row.split()
        if keyword != _ROW:
            raise lines.fault(f"expected {_ROW!r}, not {keyword[:40]!r}", number)
        checked.append([lines.number(word, number) for word in words])
        if len(words) != columns:
            needed = f"x, y, size and the {columns - _PLACE_COLUMNS} values of 'dim'"
            raise lines.fault(f"has {len(words)} numbers, not {needed}", number)
        if max(map(abs, checked[-1])) > float(np.finfo(np.float32).max):
            raise lines.fault("a value is too large for single precision", number)
    return np.array(checked, np.float32)


def write_local_features(path: Path, features: LocalFeatures) -> None:
    """With FIRE's six significant digits."""
    count, dimensions = features.vectors.shape
    size = features.image_size
    row = f"{_ROW} %d %d %d" + " %g" * dimensions
    table = np.hstack([features.places, features.vectors])
    lines = [
        MAGIC,
        f"winsize {features.winsize}",
        f"dim {dimensions}",
        "subsampling 0",
        "padding 0",
        f"numberOfFeatures {count}",
        "varthreshold 0",
        f"zsize {features.zsize}",
        f"filename {features.filename}",
        *([f"imagesize {size[0]} {size[1]}"] if size else []),
        f"features {count}",
        *(row % tuple(values) for values in table.tolist()),
    ]
    write_lines(path, lines)

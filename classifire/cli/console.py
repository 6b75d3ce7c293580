"""Results go to standard output and all else to standard error, always as plain text."""

import io
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

#: A file's name can hold line breaks and a terminal's escape codes.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def prepare_streams() -> None:
    """Let a name that the console cannot show appear as escapes."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def file_output() -> TextIO:
    """Standard output, for CSV or TOML. Redirected, it gets the bytes that a file would get."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    return sys.stdout


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(line: str = "") -> None:
    print(printable(line))


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr)


def warn_about(warnings: Iterable[str]) -> None:
    for warning in warnings:
        warn(f"Warning: {warning}")


def print_json(tree: dict[str, Any], indent: int | None = 2) -> None:
    import json

    print(json.dumps(tree, indent=indent))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column is aligned to the left and the others to the right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print("  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]))

"""What FIRE's formats share: lines of a keyword and numbers, gzipped whatever their name."""

import gzip
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from llmm_core.atomic import replacing
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError


class Lines:
    """A file that is read from top to bottom. Blank lines and comments are passed over."""

    def __init__(self, path: Path) -> None:
        self.path = path
        numbered = enumerate(map(str.strip, read_text(path).splitlines()), 1)
        self._lines = [(number, line) for number, line in numbered if line and line[0] != "#"]
        self._next = 0

    def fault(self, cause: str, number: int | None = None) -> InputError:
        """An error at line `number` or, by default, at the line that was taken last."""
        number = number or (self._lines[self._next - 1][0] if self._next else 1)
        return InputError(f"{self.path}, line {number}: {cause}")

    @property
    def keyword(self) -> str:
        """The first word of the next line, or nothing at the end."""
        return self._lines[self._next][1].split(None, 1)[0] if self.left else ""

    @property
    def left(self) -> int:
        return len(self._lines) - self._next

    def raw(self, count: int) -> list[tuple[int, str]]:
        """Take up to `count` lines, with their numbers."""
        taken = self._lines[self._next : self._next + count]
        self._next += len(taken)
        return taken

    def words(self, opening: str) -> list[str]:
        """Take a line that must begin with the words of `opening`, and give the rest."""
        if not self.left:
            raise self.fault(f"the file ends before {opening!r}")
        words, wanted = self.raw(1)[0][1].split(), opening.split()
        if words[: len(wanted)] != wanted:
            raise self.fault(f"expected {opening!r}, not {' '.join(words[: len(wanted)])[:40]!r}")
        return words[len(wanted) :]

    def numbers(self, opening: str, count: int) -> np.ndarray:
        words = self.words(opening)
        if len(words) != count:
            raise self.fault(f"{opening!r} has {len(words)} values, not {count}")
        return np.array([self.number(word) for word in words])

    def whole(self, opening: str, least: int = 0) -> int:
        value = self.numbers(opening, 1)[0]
        if value % 1 or not least <= value < 2**31:
            raise self.fault(f"{opening!r} should be a whole number from {least}, not {value:g}")
        return int(value)

    def number(self, word: str, line: int | None = None) -> float:
        try:
            if word.isascii() and "_" not in word and math.isfinite(value := float(word)):
                return value
        except ValueError:
            pass
        raise self.fault(f"{word[:40]!r} is not a finite number", line)


def spelled(values: np.ndarray) -> str:
    """With all the digits that reading them back exactly needs."""
    return " ".join(map(repr, values.tolist()))


def write_lines(path: Path, lines: Iterable[str], *, zipped: bool = True) -> None:
    """These come by the thousand and can be made again, so they do not wait for the disk."""
    contents = "\n".join([*lines, ""]).encode(errors="backslashreplace")
    with replacing(path, durable=False) as file:
        file.write(gzip.compress(contents, 1, mtime=0) if zipped else contents)

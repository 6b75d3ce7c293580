"""Reading the numbers and file names of the command line."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

MOST_DENSITIES = 4096
MOST_STEPS = 10**6


def whole(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise ArgumentTypeError(f"needs a whole number from {least} to {most:,}, not {text!r}")
        return int(text)

    return read


def real(fits: Callable[[float], bool], wording: str) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if math.isfinite(value := float(text)) and fits(value):
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"needs a number {wording}, not {text!r}")

    return read


positive = real(lambda value: 1e-12 <= value <= 1e12, "from 1e-12 to 1e12")


def file_name(text: str) -> Path:
    """A shell leaves a ~ after `=` as it is."""
    if not Path(text).name:
        raise ArgumentTypeError("needs a file's name")
    return Path(text).expanduser() if text.startswith("~/") else Path(text)

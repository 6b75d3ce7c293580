"""FIRE knows classes by number alone. A file of lines `number name` keeps their names."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from llmm_core.fire.text import Lines, write_lines


def class_numbers(names: Sequence[str]) -> tuple[int, ...]:
    """What a list calls these classes: their names if those are numbers, or else 0, 1, …"""
    numbers = tuple(int(name) for name in names if name.isdecimal() and len(name) < 10)
    return numbers if len(set(numbers)) == len(names) else tuple(range(len(names)))


def write_classes(path: Path, numbers: Mapping[str, int]) -> None:
    write_lines(path, (f"{number} {name}" for name, number in numbers.items()), zipped=False)


def read_classes(path: Path) -> dict[str, int]:
    lines, numbers = Lines(path), {}
    for line, text in lines.raw(lines.left):
        number, *name = text.split(None, 1)
        if not (number.isdecimal() and len(number) < 10 and name):
            raise lines.fault("expected a class's number and its name", line)
        numbers[name[0]] = int(number)
    return numbers

"""Reading what the product has written."""

import csv
from pathlib import Path


def rows_of(table):
    """The rows of a CSV file, by its headings."""
    with Path(table).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files_in(folder):
    """The bytes of each file below `folder`, by its path from there."""
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {file.relative_to(folder): file.read_bytes() for file in files}

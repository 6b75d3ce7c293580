"""PCA files: a mean and all eigenvectors, as a stream of words.

FIRE stores no eigenvalues, which whitening needs. Ours follow the closing −1, where FIRE stops.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from llmm_core.features.projection import Pca
from llmm_core.fire.text import Lines, spelled, write_lines


def read_pca(path: Path) -> Pca:
    """The variances are all 0 if the file has none."""
    lines = Lines(path)

    def stream() -> Iterator[str]:
        while lines.left:
            yield from lines.words("")

    words = stream()

    def numbers(count: int, what: str) -> list[float]:
        found = [lines.number(word) for word in islice(words, count)]
        if len(found) < count:
            raise lines.fault(f"the file ends within {what}")
        return found

    first, second = numbers(2, "its two dimensions")
    if first != second or first % 1 or not 1 <= first < 2**31:
        raise lines.fault(f"expected the dimension twice, not {first:g} and {second:g}")
    length, rows = int(first), []
    next(words, None)
    mean = numbers(length, "the mean")
    for index in (*range(length), -1):
        if (found := numbers(1, "the eigenvectors")[0]) != index:
            expected = "the closing -1" if index < 0 else f"the number of row {index}"
            raise lines.fault(f"expected {expected}, not {found:g}")
        if index >= 0:
            rows.append(np.array(numbers(length, f"row {index}")))
    known = next(words, None) == "variances"
    variances = np.array(numbers(length, "the variances")) if known else np.zeros(length)
    if variances.min() < 0:
        raise lines.fault("a variance is below 0")
    return Pca(np.array(mean), np.array(rows), variances)


def write_pca(path: Path, pca: Pca) -> None:
    """`pca` must have all its components."""
    length = len(pca.mean)
    if len(pca.components) != length:
        raise ValueError("a PCA file holds all components")
    rows = (f"{index} {spelled(row)}" for index, row in enumerate(pca.components))
    head = f"{length} {length}", f"mean {spelled(pca.mean)}"
    write_lines(path, [*head, *rows, "-1", f"variances {spelled(pca.variances)}"])

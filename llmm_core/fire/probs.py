"""`.probs` files: for each image, what the model makes of it and then its true class."""

from pathlib import Path

import numpy as np

from llmm_core.fire.text import Lines, spelled, write_lines
from llmm_core.models.model import log_softmax


def write_probs(path: Path, scores: np.ndarray, classes: np.ndarray) -> None:
    """Of two classes the log odds log p(1 | X) − log p(0 | X); of more, each log p(c | X).

    They are plain text, as they are meant for awk and gnuplot.
    """
    values = np.diff(scores) if scores.shape[1] == 2 else log_softmax(scores)
    rows = zip(values, classes.tolist(), strict=True)
    write_lines(path, (f"{spelled(row)} {true}" for row, true in rows), zipped=False)


def read_probs(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """(images, 1 or classes) values and the (images,) true class numbers."""
    lines, rows = Lines(path), list[list[float]]()
    if not lines.left:
        raise lines.fault("the file is empty")
    while lines.left:
        row = [lines.number(word) for word in lines.words("")]
        if len(row) != (wanted := len(rows[0]) if rows else max(2, len(row))):
            raise lines.fault(f"has {len(row)} numbers, not {wanted}")
        if row[-1] % 1 or not 0 <= row[-1] < 2**31:
            raise lines.fault(f"{row[-1]:g} is not a class number")
        rows.append(row)
    table = np.array(rows)
    return table[:, :-1], table[:, -1].astype(np.int64)

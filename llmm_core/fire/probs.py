"""`.probs` files: for each image, what the model makes of it and then its true class."""

from pathlib import Path

import numpy as np

from llmm_core.fire.text import spelled, write_lines
from llmm_core.models.model import log_softmax


def write_probs(path: Path, scores: np.ndarray, classes: np.ndarray) -> None:
    """Of two classes the log odds log p(1 | X) − log p(0 | X); of more, each log p(c | X).

    They are plain text, as they are meant for awk and gnuplot.
    """
    values = np.diff(scores) if scores.shape[1] == 2 else log_softmax(scores)
    rows = zip(values, classes.tolist(), strict=True)
    write_lines(path, (f"{spelled(row)} {true}" for row, true in rows), zipped=False)

"""What 'predict' and 'detect' share: checking, running and reporting a batch."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from classifire.cli.console import file_output, warn
from classifire.cli.errors import UsageError
from classifire.cli.options import expanded
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.errors import InputError
from llmm_core.progress import Progress

if TYPE_CHECKING:
    from llmm_core.task.predictor import Predictor

_FAILURES_HELD_BACK = 100

Every = Annotated[
    float | None,
    Parameter(
        help="Take a frame of each video every so many seconds. 0 takes all frames. "
        "Videos inside folders are read only with this option."
    ),
]
Watch = Annotated[
    bool,
    Parameter(
        help="Keep running, and take each new file that comes into the folders, until you press "
        "Ctrl+C. New rows are added to --out."
    ),
]


def checked_sources(
    command: str, model: Path, paths: Sequence[Path], out: Path | None, *, resume: bool, force: bool
) -> list[Path]:
    """The files and folders that `paths` stand for, once it is sure that `out` can be written."""
    if not paths:
        raise UsageError(
            f"{command} needs a model file, and after it an image, a video or a folder."
        )
    if resume and not out:
        raise UsageError("--resume needs --out, which names the table to continue.")
    sources = expanded(paths)
    check_outputs(out, force=force or resume, inputs=(model, *sources))
    return sources


def run_and_tell(
    predictor: "Predictor",
    sources: Sequence[Path],
    out: Path | None,
    sort_into: Path | None,
    *,
    resume: bool,
    every: float | None,
) -> tuple[Counter[str], Counter[str]]:
    """Names the unreadable files. Returns the files by status, and the new rows by label."""
    from llmm_core.batches.running import Predicted, run_batch
    from llmm_core.data.names import cell_text

    # The first failures wait, so that a batch with nothing readable ends in a single line.
    failures: list[str] = []
    labels: Counter[str] = Counter()

    def watch(progress: Progress) -> None:
        if isinstance(progress, Predicted):
            prediction = progress.prediction
            labels.update(cell_text(row[1]) for row in progress.rows)
            if prediction.readable or len(failures) > _FAILURES_HELD_BACK:
                while failures:
                    warn(failures.pop(0))
            if not prediction.readable:
                failures.append(f"{prediction.file}: {prediction.status}")

    work = run_batch(
        predictor, sources, out or file_output(), sort_into=sort_into, resume=resume, every=every
    )
    # On a terminal, the rows themselves show the progress.
    counts = run(work, watch, quiet=not out and sys.stdout.isatty())
    if (total := counts.total()) == counts["unreadable"]:
        more = f"; none of the {total:,} images can be read" if total > 1 else ""
        raise InputError(failures[0] + more)
    for failure in failures:
        warn(failure)
    return counts, labels


def watch_and_tell(
    predictor: "Predictor",
    folders: Sequence[Path],
    out: Path | None,
    sort_into: Path | None,
    every: float | None,
) -> None:
    """Until it is interrupted."""
    from llmm_core.batches.running import Predicted
    from llmm_core.batches.watching import watch_batch

    def tell(progress: Progress) -> None:
        if isinstance(progress, Predicted) and not progress.prediction.readable:
            warn(f"{progress.prediction.file}: {progress.prediction.status}")

    work = watch_batch(predictor, folders, out or file_output(), sort_into=sort_into, every=every)
    next(work)
    warn(f"Watching {', '.join(map(str, folders))}. Press Ctrl+C to stop.")
    run(work, tell, quiet=True)

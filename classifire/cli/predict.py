"""classifire predict"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from classifire.cli.console import file_output, warn
from classifire.cli.errors import UsageError
from classifire.cli.options import Force, ModelFile, Paths, Resume, Table, expanded
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.errors import InputError
from llmm_core.progress import Progress
from llmm_core.wording import counted


def predict(
    model: ModelFile,
    /,
    *paths: Paths,
    out: Table = None,
    sort_into: Annotated[
        Path | None,
        Parameter(help="Copy the images into this folder's class, unsure and unfamiliar folders."),
    ] = None,
    resume: Resume = False,
    unsure_below: Annotated[
        float | None,
        Parameter(
            help="Mark verdicts with a lower probability as unsure. By default, the model's value.",
            validator=validators.Number(gte=0, lte=1),
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Classify image files into a table, or sort copies into folders."""
    if not paths:
        raise UsageError("predict needs an image or a folder after the model.")
    if resume and not out:
        raise UsageError("--resume needs the table to go on with, in --out.")
    sources = expanded(paths)
    check_outputs(out, force=force or resume, inputs=(model, *sources))
    from llmm_core.classifier.batch import Classified, classify_batch
    from llmm_core.classifier.storage import load

    classifier = load(model)
    if classifier.settings.detection.enabled:
        warn(f"Warning: {model} is a detector, and takes each image for one crop. Try 'detect'.")
    if unsure_below is not None:
        classifier = classifier.with_unsure_below(unsure_below)
    # The first failures wait, so that a batch with nothing readable ends in a single line.
    failures: list[str] = []

    def name_unreadable(progress: Progress) -> None:
        if isinstance(progress, Classified):
            verdict = progress.verdict
            if verdict.readable or len(failures) > 100:
                while failures:
                    warn(failures.pop(0))
            if not verdict.readable:
                failures.append(f"{verdict.file}: {verdict.status}")

    work = classify_batch(
        classifier, sources, out or file_output(), sort_into=sort_into, resume=resume
    )
    # On a terminal, the rows themselves show the progress.
    counts = run(work, name_unreadable, quiet=not out and sys.stdout.isatty())
    if (total := counts.total()) == counts["unreadable"]:
        more = f"; none of the {total:,} images can be read" if total > 1 else ""
        raise InputError(failures[0] + more)
    for failure in failures:
        warn(failure)
    if out or sort_into:
        kinds = ("ok", "unsure", "unfamiliar", "unreadable", "earlier")
        parts = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind])
        warn(f"{counted(total, 'image')}: {parts.replace('earlier', 'done earlier')}.")

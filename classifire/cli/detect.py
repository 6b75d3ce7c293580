"""classifire detect"""

import math
import sys
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import file_output, warn
from classifire.cli.errors import UsageError
from classifire.cli.options import Force, ModelFile, Paths, Table, expanded
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.wording import counted


def detect(
    model: ModelFile,
    /,
    *paths: Paths,
    threshold: Annotated[
        float | None,
        Parameter(help="Keep the boxes with at least these log odds. By default, the model's."),
    ] = None,
    everything: Annotated[bool, Parameter("--all", help="Keep the weak boxes too.")] = False,
    smallest: Annotated[
        float | None,
        Parameter(help="The least size to search: the side, in pixels, of a square of its area."),
    ] = None,
    largest: Annotated[float | None, Parameter(help="The greatest size to search.")] = None,
    out: Table = None,
    force: Force = False,
) -> None:
    """Find objects in images and box them."""
    if not paths:
        raise UsageError("detect needs an image or a folder after the model.")
    if threshold is not None and everything:
        raise UsageError("Give --threshold or --all, not both.")
    if threshold is not None and math.isnan(threshold):
        raise UsageError("--threshold needs a number.")
    sources = expanded(paths)
    check_outputs(out, force=force, inputs=(model, *sources))
    from llmm_core.classifier.storage import load
    from llmm_core.detection.batch import detect_batch
    from llmm_core.detection.findings import threshold_of
    from llmm_core.detection.planning import check_detector, with_sizes

    classifier = load(model)
    check_detector(classifier, model)
    classifier = with_sizes(classifier, smallest, largest)
    if threshold is None and not everything:
        threshold = threshold_of(classifier)
    work = detect_batch(classifier, sources, out or file_output(), threshold)
    # On a terminal, the rows themselves show the progress.
    tally = run(work, quiet=not out and sys.stdout.isatty())
    for entry in tally.unreadable:
        warn(f"{entry.file}: unreadable: {entry.reason}")
    if out:
        boxes = ", ".join(f"{count:,} {name}" for name, count in sorted(tally.boxes.items()))
        warn(f"{counted(tally.images, 'image')}: {boxes or 'nothing found'}.")

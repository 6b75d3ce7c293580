"""classifire detect"""

import math
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.batches import DEFAULT_BATCH, BatchOptions
from classifire.cli.console import warn
from classifire.cli.errors import UsageError
from classifire.cli.options import ModelFile, Paths, open_model
from llmm_core.wording import counted


def detect(
    model: ModelFile,
    /,
    *paths: Paths,
    threshold: Annotated[
        float | None,
        Parameter(
            help="Keep the boxes with at least this score. A score of 0 means a 50 % chance "
            "that the box is right. By default, the model's threshold is used."
        ),
    ] = None,
    everything: Annotated[
        bool, Parameter("--all", help="Also keep the boxes below the threshold.")
    ] = False,
    smallest: Annotated[
        float | None,
        Parameter(help="The smallest object to look for, in pixels: the square root of its area."),
    ] = None,
    largest: Annotated[
        float | None, Parameter(help="The largest object to look for, in pixels.")
    ] = None,
    batch: BatchOptions = DEFAULT_BATCH,
) -> None:
    """Find objects in images, and list their boxes."""
    if threshold is not None and everything:
        raise UsageError("Give --threshold or --all, not both.")
    if threshold is not None and math.isnan(threshold):
        raise UsageError("--threshold needs a number.")
    sources = batch.checked_sources("detect", model, paths)
    from llmm_core.detection.batch import BoxFinder
    from llmm_core.detection.detector import ObjectDetector
    from llmm_core.detection.planning import with_sizes
    from llmm_core.detection.task import detection_of

    detector = open_model(model)
    detection_of(detector.settings, model)
    assert isinstance(detector, ObjectDetector)
    if threshold is None and not everything:
        threshold = detector.threshold
    predictor = BoxFinder.like(with_sizes(detector, smallest, largest), threshold)
    if batch.watch:
        batch.run_until_interrupted(predictor, sources)
        return
    counts, labels = batch.run(predictor, sources)
    if batch.writes_files:
        searched = counts.total() - counts["unreadable"] - counts["earlier"]
        boxes = ", ".join(f"{count:,} {name}" for name, count in sorted(labels.items()))
        earlier = f" {counts['earlier']:,} done earlier." if counts["earlier"] else ""
        warn(f"{counted(searched, 'image')}: {boxes or 'nothing found'}.{earlier}")

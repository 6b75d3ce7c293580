"""classifire detect"""

import math
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.batches import Every, Watch, checked_sources, run_and_tell, watch_and_tell
from classifire.cli.console import warn
from classifire.cli.errors import UsageError
from classifire.cli.options import Force, ModelFile, Paths, Resume, SortInto, Table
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
    sort_into: SortInto = None,
    resume: Resume = False,
    every: Every = None,
    watch: Watch = False,
    force: Force = False,
) -> None:
    """Find objects in images and box them."""
    if threshold is not None and everything:
        raise UsageError("Give --threshold or --all, not both.")
    if threshold is not None and math.isnan(threshold):
        raise UsageError("--threshold needs a number.")
    sources = checked_sources("detect", model, paths, out, resume=resume, force=force or watch)
    from llmm_core.detection.batch import BoxFinder
    from llmm_core.detection.detector import ObjectDetector
    from llmm_core.detection.planning import with_sizes
    from llmm_core.detection.task import detection_of
    from llmm_core.task.storage import load

    detector = load(model)
    detection_of(detector.settings, model)
    assert isinstance(detector, ObjectDetector)
    if threshold is None and not everything:
        threshold = detector.threshold
    predictor = BoxFinder.like(with_sizes(detector, smallest, largest), threshold)
    if watch:
        watch_and_tell(predictor, sources, out, sort_into, every)
        return
    counts, labels = run_and_tell(predictor, sources, out, sort_into, resume=resume, every=every)
    if out or sort_into:
        searched = counts.total() - counts["unreadable"] - counts["earlier"]
        boxes = ", ".join(f"{count:,} {name}" for name, count in sorted(labels.items()))
        earlier = f" {counts['earlier']:,} done earlier." if counts["earlier"] else ""
        warn(f"{counted(searched, 'image')}: {boxes or 'nothing found'}.{earlier}")

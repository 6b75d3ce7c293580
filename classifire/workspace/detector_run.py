"""Training a detector, as a run of the project."""

import time
from contextlib import closing

from classifire.workspace.annotation import without_pending
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.history import Trace
from classifire.workspace.project import Result
from llmm_core.cache import Cache
from llmm_core.classifier.settings import Settings
from llmm_core.detection.training import fit
from llmm_core.experiments.runs import Run
from llmm_core.progress import Work
from llmm_core.training.trainer import Step


def detector_run(
    number: int, catalogue: Catalogue, settings: Settings, trace: Trace, cache: Cache
) -> Work[Result]:
    """Every step goes into `trace`. On test images that are crops it counts as a classifier."""
    begun = time.monotonic()
    with closing(fit(without_pending(catalogue).splits, settings, cache=cache)) as steps:
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                outcome = end.value
                break
            if isinstance(progress, Step):
                trace.add(progress)
            yield progress
    detector, test, crops = outcome.classifier, outcome.data.test, {}
    if test and test.task == "classes":
        crops["test"] = yield from detector.evaluating(test)
    figures = {name: each.as_json() for name, each in outcome.evaluations.items()}
    figures |= {name: each.measures.as_json() for name, each in crops.items()}
    run = Run(detector.settings, figures, time.monotonic() - begun)
    return Result(
        number, run, settings, detector, catalogue, crops, trace.curve(), boxes=outcome.evaluations
    )

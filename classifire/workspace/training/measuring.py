"""Measuring the model in use on other labelled images, with no training."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from classifire.workspace.asking import Asking
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.project import MEASURED, Result
from classifire.workspace.project.workspace import Workspace
from llmm_core.data.audit.scan import scan, scan_splits
from llmm_core.data.choices import ReadingOptions
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.opening import open_to_measure
from llmm_core.encoding.store import FeatureStore
from llmm_core.progress import Work


def measure(workspace: Workspace, path: Path, asking: Asking) -> None:
    """The results become a run of their own. A project without images gets these to test on."""

    def keep(result: Result) -> None:
        if workspace.catalogue is None:
            measured = result.evaluations[MEASURED]
            test = (measured.as_given or measured).data
            no_images = Dataset((), test.classes, test.labelling)
            workspace.update(catalogue=Catalogue(Splits(no_images, test=test)))
        workspace.add_result(replace(result, number=workspace.last_number + 1))

    if workspace.result:
        # A store of its own, so that the project's search for duplicates stays at hand.
        read = partial(_measuring, workspace.result, path.absolute(), FeatureStore(workspace.cache))
        asking.run(workspace.jobs, "Measuring", read, keep)


def _measuring(
    result: Result, path: Path, store: FeatureStore, options: ReadingOptions
) -> Work[Result]:
    from llmm_core.experiments.runs import Run
    from llmm_core.task.measuring import evaluating

    data = open_to_measure(path, options, result.predictor.classes)
    if isinstance(data, Splits):
        data = yield from scan_splits(data, store.cache)
    else:
        data = yield from scan(data, store.cache)
    evaluation = yield from evaluating(result.predictor, data, store)
    return replace(
        result,
        run=Run(result.predictor.settings, {MEASURED: evaluation.as_json()}),
        evaluations={MEASURED: evaluation},
        remark=f"measured on {path.name}",
        origin=None,
        warnings=(*data.warnings, *evaluation.warnings),
    )

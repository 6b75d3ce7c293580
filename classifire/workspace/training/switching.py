"""Switching densities of the model in use off and on.

That makes another model, so it becomes a run of its own. Held-out images are judged again. The
figures of fold models cannot be, since those have other densities, and so they are left out.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from classifire.workspace.project.curve import Curve
from classifire.workspace.project.project import Result
from classifire.workspace.project.workspace import Workspace
from llmm_core.progress import Work
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.names import DensityKey
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier

_CHOSEN = "If you chose the densities to switch off by these figures, they are too optimistic."
_UNMEASURED = (
    "This model has no figures, because validation was done with all densities on. "
    "Measure it on other images, or paint “ignore this” and train again."
)


def switch_density(workspace: Workspace, key: DensityKey, on: bool) -> None:
    """The run in use must be a classifier's."""
    from llmm_core.classifier.switches import switched
    from llmm_core.experiments.runs import Run

    project, current = workspace.project, workspace.result
    assert current
    model = switched(cast("Classifier", project.named_model(current)), key, on)
    origin = next((each for each in project.results if each.number == current.origin), current)
    if not model.switches.off and origin is not current:
        workspace.update(current=origin)
        return
    off = counted(len(model.switches.off), "density", "densities")
    result = replace(
        origin,
        number=workspace.last_number + 1 if current.origin is None else current.number,
        origin=origin.number if current.origin is None else current.origin,
        run=Run(model.settings, {}),
        predictor=model,
        evaluations={},
        curve=Curve(),
        baseline=None,
        remark=f"left with {off} switched off" if model.switches.off else "switched on again",
        warnings=(*(text for text in origin.warnings if text != _CHOSEN), _CHOSEN),
    )
    if current.origin is None:
        workspace.add_result(result)
    else:
        _put(workspace, current, result)
    earlier = {n: each for n, each in origin.evaluations.items() if not origin.by_fold_models(n)}
    if earlier:
        work = _measured(result, earlier)
        workspace.jobs.start("Measuring", work, partial(_put, workspace, result))
    elif current.origin is None and model.switches.off:
        workspace.tell(f"{result.name} has {off} switched off. {_UNMEASURED}")


def _put(workspace: Workspace, old: Result, new: Result) -> None:
    results = tuple(new if each is old else each for each in workspace.project.results)
    workspace.update(results=results, current=new if workspace.result is old else workspace.result)


def _measured(result: Result, earlier: dict[str, Evaluation]) -> Work[Result]:
    """On the images of the `earlier` evaluations."""
    model, evaluations = result.predictor, {}
    for name, evaluation in earlier.items():
        evaluations[name] = yield from model.settings.task.evaluate(model, evaluation.data)
    metrics = {name: each.as_json() for name, each in evaluations.items()}
    return replace(result, run=replace(result.run, metrics=metrics), evaluations=evaluations)

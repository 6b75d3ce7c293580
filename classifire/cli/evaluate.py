"""classifire evaluate"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json
from classifire.cli.figures import print_evaluation, tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DataOptions,
    Force,
    Json,
    ModelFile,
    Report,
    open_model,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run


def evaluate(
    model: ModelFile,
    data: Annotated[
        Path, Parameter(help="Labelled images. If they have a test split, only that is used.")
    ],
    /,
    *,
    report: Report = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
) -> None:
    """Measure a model on labelled images."""
    check_outputs(report, force=force, inputs=(model, data))
    from llmm_core.data.opening import open_to_measure
    from llmm_core.task.measuring import evaluating

    predictor = open_model(model)
    evaluation = run(evaluating(predictor, open_to_measure(data, reading, predictor.classes)))
    if report:
        from llmm_core.experiments.report import write_report

        run(write_report(report, {"evaluation": evaluation}, predictor, evaluation.warnings))
    doubts = tell_doubts(
        evaluation.data.rejected, (*evaluation.data.warnings, *evaluation.warnings)
    )
    if json:
        print_json(evaluation.as_json() | {"task": predictor.task} | doubts)
    else:
        print_evaluation(str(data), evaluation)

"""classifire evaluate"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json
from classifire.cli.figures import print_measures, tell_doubts
from classifire.cli.options import Force, Json, ModelFile, Report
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
) -> None:
    """Measure a model on labelled images."""
    check_outputs(report, force=force, inputs=(model, data))
    from llmm_core.classifier.storage import load
    from llmm_core.data.opening import open_test_data

    classifier, images = load(model), open_test_data(data)
    if classifier.settings.detection.enabled and images.has_boxes:
        from classifire.cli.detectors import evaluate_detector, refuse_report

        refuse_report(report)
        evaluate_detector(classifier, images, str(data), json=json)
        return
    evaluation = run(classifier.evaluating(images))
    if report:
        from llmm_core.experiments.report import write_report

        run(write_report(report, {"evaluation": evaluation}, classifier, evaluation.warnings))
    doubts = tell_doubts(evaluation.data.rejected, evaluation.warnings)
    if json:
        print_json(evaluation.measures.as_json() | {"task": classifier.labelling} | doubts)
    else:
        print_measures(str(data), evaluation.measures)

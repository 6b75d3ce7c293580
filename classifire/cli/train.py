"""classifire train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from classifire.cli.console import print_json, say
from classifire.cli.figures import print_measures, tell_doubts
from classifire.cli.options import (
    DEFAULT_SETTINGS,
    Data,
    Force,
    GroupBySubfolder,
    Json,
    Report,
    SettingsOptions,
    TestData,
    open_splits,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run

if TYPE_CHECKING:
    from llmm_core.experiments.trial import Trial


def train(
    data: Data,
    /,
    *,
    out: Annotated[Path, Parameter(help="The model file to write.")],
    test: TestData = None,
    hold_out: Annotated[
        bool, Parameter(help="Without test data, keep a seeded fifth of the images to test on.")
    ] = False,
    group_by_subfolder: GroupBySubfolder = False,
    start: Annotated[
        Path | None, Parameter(help="Go on from this model, by default with its settings.")
    ] = None,
    report: Report = None,
    json: Json = False,
    force: Force = False,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Learn from labelled images and save a model."""
    check_outputs(out, report, force=force, inputs=(data, test, options.settings))
    check_outputs(report, force=force, inputs=(start,))
    from llmm_core.classifier.storage import load
    from llmm_core.experiments.trial import train_and_test

    earlier = load(start) if start else None
    settings = options.resolve(earlier.settings if earlier else None)
    splits = open_splits(data, test, group_by_subfolder)
    if settings.detection.enabled:
        from classifire.cli.detectors import refuse_report, train_detector
        from llmm_core.detection.training import refuse_start

        refuse_start(earlier)
        refuse_report(report)
        train_detector(splits, settings, out, hold_out=hold_out, json=json)
        return
    trial = run(train_and_test(splits, settings, hold_out=hold_out, start=earlier))
    trial.classifier.save(out)
    if report:
        from llmm_core.experiments.report import write_report

        run(write_report(report, trial.evaluations, trial.classifier, trial.warnings))
    doubts = tell_doubts(trial.data.rejected, trial.warnings)
    if json:
        print_json(_as_json(trial, out) | doubts)
    else:
        _print(trial, out, hold_out)


def _as_json(trial: "Trial", out: Path) -> dict[str, Any]:
    figures = {name: each.measures.as_json() for name, each in trial.evaluations.items()}
    tree = figures.pop("test", {"classes": list(trial.classifier.classes)})
    if trial.gmd:
        figures["gmd"] = trial.gmd.measures.as_json()
    return tree | {
        **figures,
        "model": str(out),
        "task": trial.classifier.labelling,
        "training_images": len(trial.data.train),
    }


def _print(trial: "Trial", out: Path, hold_out: bool) -> None:
    from llmm_core.experiments.wording import MEANINGS

    classifier, evaluations = trial.classifier, trial.evaluations
    say(
        f"Learned {len(classifier.classes)} {classifier.labelling} from {len(trial.data.train):,} "
        f"images. The model is in {out}."
    )
    say()
    if "test" in evaluations:
        print_measures("Test", evaluations["test"].measures)
    if trial.gmd:
        print_measures("Gaussian start, on the test images", trial.gmd.measures, by_class=False)
    if "validation" in evaluations:
        measures = evaluations["validation"].measures
        print_measures("Validation", measures, by_class="test" not in evaluations)
    if "test" not in evaluations:
        if "validation" in evaluations:
            say(f"These are validation figures. {MEANINGS['validation']}")
        else:
            say("No image was held out, so nothing is known of how well the model does.")
        remedy = "--test DATA" if hold_out else "--test DATA or --hold-out"
        say(f"There is no test figure. For one, add {remedy}.")

"""classifire train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from classifire.cli.console import print_json, say, warn
from classifire.cli.figures import print_evaluation, tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    Data,
    DataOptions,
    Force,
    Json,
    MarksFolder,
    Report,
    SettingsOptions,
    TestData,
    open_model,
    open_splits,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run

if TYPE_CHECKING:
    from llmm_core.task.contract import Fit


def train(
    data: Data,
    /,
    *,
    out: Annotated[Path, Parameter(help="The model file to write, such as photos.llmm.")],
    test: TestData = None,
    hold_out: Annotated[
        bool,
        Parameter(help="If there is no test data, set a fifth of the images aside to test on."),
    ] = False,
    start: Annotated[
        Path | None,
        Parameter(help="Train this saved model further. By default, its settings are kept."),
    ] = None,
    report: Report = None,
    marks: MarksFolder = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Learn from labelled images and save a model.

    By default it learns classes or tags. To find defects from good parts alone, add
    --preset anomaly. To find objects from boxes, add --preset detector.
    """
    check_outputs(out, report, force=force, inputs=(data, test, options.settings))
    check_outputs(report, force=force, inputs=(start,))
    from llmm_core.experiments.fitting import fit
    from llmm_core.experiments.upgrades import hint

    earlier = open_model(start) if start else None
    settings = options.resolve(earlier.settings if earlier else None)
    splits = open_splits(data, test, reading, marks)
    fitted = run(fit(splits, settings, start=earlier, hold_out=hold_out, compare=True))
    fitted.predictor.save(out)
    if report:
        from llmm_core.experiments.report import write_report

        run(write_report(report, fitted.evaluations, fitted.predictor, fitted.warnings))
    doubts = tell_doubts(fitted.data.rejected, fitted.warnings)
    if splits.train.has_boxes and fitted.predictor.task == "tags":
        warn("This model tags whole images. To find objects in boxes, add --preset detector.")
    if line := hint(settings, fitted):
        warn(line)
    if json:
        print_json(_as_json(fitted, out) | doubts)
    else:
        _print(fitted, out, hold_out)


def _as_json(fitted: "Fit", out: Path) -> dict[str, Any]:
    metrics = {name: each.as_json() for name, each in fitted.evaluations.items()}
    tree = metrics.pop("test", {"classes": list(fitted.predictor.classes)})
    if fitted.baseline_test:
        metrics["gmd"] = fitted.baseline_test.as_json()
    return tree | {
        **metrics,
        "model": str(out),
        "task": fitted.predictor.task,
        "training_images": len(fitted.data.train),
    }


def _print(fitted: "Fit", out: Path, hold_out: bool) -> None:
    test, validation = map(fitted.evaluations.get, ("test", "validation"))
    images = f"{len(fitted.data.train):,} images"
    say(f"Learned {fitted.predictor.purpose} from {images}. The model is in {out}.")
    say()
    if test:
        print_evaluation("Test", test)
    if fitted.baseline_test:
        say(f"Gaussian start, on the test images: {fitted.baseline_test.result}")
    if validation:
        print_evaluation("Validation", validation, whole=not test)
    if not test:
        from llmm_core.experiments.report import MEANINGS

        if validation:
            say(f"These are validation figures. {MEANINGS['validation']}")
        else:
            say("No image was held out of training, so the error of the model is unknown.")
        remedy = "--test DATA" if hold_out else "--test DATA or --hold-out"
        say(f"There is no test figure. To get one, add {remedy}.")

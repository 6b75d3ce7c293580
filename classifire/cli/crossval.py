"""classifire crossval"""

from typing import Annotated

from cyclopts import Parameter, validators

from classifire.cli.console import print_json, say
from classifire.cli.figures import print_evaluation, tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    DEFAULT_WORKERS,
    Data,
    DataOptions,
    Force,
    Json,
    MarksFolder,
    Report,
    SettingsOptions,
    WorkerOptions,
    open_splits,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run


def crossval(
    data: Data,
    /,
    *,
    folds: Annotated[
        int,
        Parameter(
            help="The number of folds. Each is left out of training once, and measured on.",
            show_default=True,
            validator=validators.Number(gte=2),
        ),
    ] = 5,
    report: Report = None,
    marks: MarksFolder = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
    workers: WorkerOptions = DEFAULT_WORKERS,
) -> None:
    """Measure settings by cross-validation. Test images are not used."""
    check_outputs(report, force=force, inputs=(data, options.settings))
    from llmm_core.experiments.crossval import cross_validate

    settings, splits = options.resolve(), open_splits(data, None, reading, marks)
    result = run(cross_validate(splits, settings, folds, workers=workers.resolve()))
    if report:
        from llmm_core.experiments.report import write_report

        run(write_report(report, {"cross-validation": result.pooled}, settings, result.warnings))
    doubts = tell_doubts(result.pooled.data.rejected, result.warnings)
    if json:
        print_json(result.as_json() | doubts)
    else:
        print_evaluation(f"{len(result.folds)} folds", result.pooled)
        say(f"By fold: {'; '.join(fold.brief for fold in result.folds)}.")
